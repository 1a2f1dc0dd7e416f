/* A file that exists only in memory. Python builds for an old glibc, such as conda's, lack os.memfd_create.
 */
#include "python/objects.h"

#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

PyObject *open_memfd(PyObject *, PyObject *)
{
    long descriptor = syscall(SYS_memfd_create, "classloader", MFD_CLOEXEC);
    if (descriptor < 0)
        return PyErr_SetFromErrno(PyExc_OSError);
    PyObject *result = PyLong_FromLong(descriptor);
    if (!result)
        close((int)descriptor);
    return result;
}
