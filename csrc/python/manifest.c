/* A manifest's main section, for the Python code that does a launcher's work. */
#include "python/objects.h"

#include "source/manifest.h"

static PyObject *main_attributes(const Manifest *manifest)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < manifest->main.count; i++) {
        const Attribute *attribute = &manifest->attributes.items[manifest->main.first + i];
        if (!py_append(list, Py_BuildValue("(NN)", py_text(attribute->name), py_text(attribute->value))))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *read_manifest(PyObject *, PyObject *args)
{
    PyObject *bytes;
    int feature;
    if (!PyArg_ParseTuple(args, "Si", &bytes, &feature))
        return NULL;
    Manifest manifest;
    Text text = {PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)};
    PyObject *result = manifest_parse(&manifest, text, feature)
                           ? Py_BuildValue("(Nzn)", main_attributes(&manifest), manifest.fault,
                                           (Py_ssize_t)manifest.fault_line)
                           : PyErr_NoMemory();
    manifest_free(&manifest);
    return result;
}
