/* Embeds Python, and gives it a function of its own to call. */
#include <Python.h>

static volatile unsigned long sink;

__attribute__((noinline)) static PyObject *native_work(PyObject *self, PyObject *unused)
{
  for (unsigned long i = 0; i < 100000000; i++)
    sink += i;
  Py_RETURN_NONE;
}

__attribute__((noinline)) static int run_plugin(const char *path)
{
  static PyMethodDef methods[] = {{"native_work", native_work, METH_NOARGS}, {NULL}};
  PyModule_AddFunctions(PyImport_AddModule("__main__"), methods);
  return PyRun_SimpleFileEx(fopen(path, "r"), path, 1) != 0;
}

int main(int argc, char **argv)
{
  Py_Initialize();
  return run_plugin(argv[1]) || Py_FinalizeEx();
}
