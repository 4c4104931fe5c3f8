@ stdcall cuLogsRegisterCallback(ptr ptr ptr) register_callback
@ stdcall cuLogsUnregisterCallback(ptr) unregister_callback
@ stdcall cuLogsCurrent(ptr long) current
@ stdcall cuLogsDumpToMemory(ptr ptr ptr long) dump
@ stdcall cuDriverGetVersion(ptr) version
@ stdcall cuInit(long) init
