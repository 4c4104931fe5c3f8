/* The calls between Python and libcudalog-python.so, in both directions. */
#ifndef CUDALOG_PYTHON_ABI_H
#define CUDALOG_PYTHON_ABI_H

/* libcudalog-python.so is a private copy of cudalog. Only what is marked so can be seen from
 * outside, where cudalog/_native.py declares it for ctypes. */
#define CUDALOG_FOR_PYTHON __attribute__((visibility("default")))

/* What we use of Python's stable ABI. With no Python headers, one build serves every version. */
int Py_AddPendingCall(int (*function)(void *), void *argument);
int Py_AtExit(void (*function)(void));
int Py_IsInitialized(void);
void Py_DecRef(void *object);
void *PyObject_CallFunction(void *callable, const char *format, ...);
void *PyObject_CallObject(void *callable, void *arguments);

#endif
