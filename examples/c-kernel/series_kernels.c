// The spec has settled the dtypes, the sizes and the layout, so these functions check nothing.
#include <Python.h>
#include <math.h>

static PyObject *moving_mean(PyObject *module, PyObject *args) {
  Py_buffer input, output;
  Py_ssize_t window;
  if (!PyArg_ParseTuple(args, "y*nw*", &input, &window, &output)) return NULL;

  const double *x = input.buf;
  double *means = output.buf;
  const Py_ssize_t count = output.len / sizeof(double);
  for (Py_ssize_t i = 0; i < count; i++) {
    double sum = 0;
    for (Py_ssize_t j = 0; j < window; j++) sum += x[i + j];
    means[i] = sum / window;
  }

  PyBuffer_Release(&input);
  PyBuffer_Release(&output);
  Py_RETURN_NONE;
}

static PyObject *fill_forward(PyObject *module, PyObject *args) {
  Py_buffer values;
  if (!PyArg_ParseTuple(args, "w*", &values)) return NULL;

  double *x = values.buf;
  const Py_ssize_t count = values.len / sizeof(double);
  for (Py_ssize_t i = 1; i < count; i++) {
    if (isnan(x[i])) x[i] = x[i - 1];
  }

  PyBuffer_Release(&values);
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"moving_mean", moving_mean, METH_VARARGS, NULL},
    {"fill_forward", fill_forward, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "series_kernels", NULL, 0, functions};

PyMODINIT_FUNC PyInit_series_kernels(void) { return PyModuleDef_Init(&definition); }
