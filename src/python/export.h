/* libcudalog-python.so is a private copy of cudalog. Only what is marked so can be seen from
 * outside, where cudalog/_native.py declares it for ctypes. */
#ifndef CUDALOG_PYTHON_EXPORT_H
#define CUDALOG_PYTHON_EXPORT_H

#define CUDALOG_FOR_PYTHON __attribute__((visibility("default")))

#endif
