/* The few types and constants that differ between systems. The other headers in this folder say
 * what the library needs of a system, and linux/ and windows/ each supply that. */
#ifndef CUDALOG_OS_SYSTEM_H
#define CUDALOG_OS_SYSTEM_H

#ifdef _WIN32
#include "library/os/windows/system.h"
#else
#include "library/os/linux/system.h"
#endif

#endif
