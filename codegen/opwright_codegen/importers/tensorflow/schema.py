"""The fields of TensorFlow's `OpList` and `ApiDefs` messages."""

from opwright_codegen.importers.text_format import Enum, Schema

# What each of TensorFlow's dtypes is here, in the order of their numbers.
DATA_TYPES = {
    "DT_INVALID": None,
    "DT_FLOAT": "float32",
    "DT_DOUBLE": "float64",
    "DT_INT32": "int32",
    "DT_UINT8": "uint8",
    "DT_INT16": "int16",
    "DT_INT8": "int8",
    "DT_STRING": "string",
    "DT_COMPLEX64": "complex64",
    "DT_INT64": "int64",
    "DT_BOOL": "bool",
    "DT_QINT8": "qint8",
    "DT_QUINT8": "quint8",
    "DT_QINT32": "qint32",
    "DT_BFLOAT16": "bfloat16",
    "DT_QINT16": "qint16",
    "DT_QUINT16": "quint16",
    "DT_UINT16": "uint16",
    "DT_COMPLEX128": "complex128",
    "DT_HALF": "float16",
    "DT_RESOURCE": "Resource",
    "DT_VARIANT": "Variant",
    "DT_UINT32": "uint32",
    "DT_UINT64": "uint64",
}
# The fields that say how TensorFlow's own runtime treats an op or an argument.
RUNTIME_HINTS = (
    "is_commutative",
    "is_aggregate",
    "is_stateful",
    "allows_uninitialized_input",
    "is_distributed_communication",
    "control_output",
    "handle_data",
    "experimental_full_type",
)

_DATA_TYPE = Enum(tuple(DATA_TYPES), open_prefix="DT_")
_SHAPE: Schema = {"dim": [{"size": int, "name": str}], "unknown_rank": bool}
_TENSOR: Schema = {
    "dtype": _DATA_TYPE,
    "tensor_shape": _SHAPE,
    "version_number": int,
    "tensor_content": bytes,
    "string_val": [bytes],
    "bool_val": [bool],
    **{f"{kind}_val": [int] for kind in ("half", "int", "int64", "uint32", "uint64")},
    **{f"{kind}_val": [float] for kind in ("float", "double", "scomplex", "dcomplex")},
}
_ITEM: Schema = {
    "s": bytes,
    "i": int,
    "f": float,
    "b": bool,
    "type": _DATA_TYPE,
    "shape": _SHAPE,
    "tensor": _TENSOR,
    "func": None,
}
_VALUE: Schema = {**_ITEM, "list": {key: [kind] for key, kind in _ITEM.items()}}
_ARGUMENT: Schema = {
    **dict.fromkeys(["name", "description", "type_attr", "number_attr", "type_list_attr"], str),
    "type": _DATA_TYPE,
    "is_ref": bool,
    **dict.fromkeys(RUNTIME_HINTS[-2:]),
}
_ATTR: Schema = {
    **dict.fromkeys(["name", "type", "description"], str),
    "default_value": _VALUE,
    "allowed_values": _VALUE,
    "has_minimum": bool,
    "minimum": int,
}
_OP: Schema = {
    **dict.fromkeys(["name", "summary", "description"], str),
    "input_arg": [_ARGUMENT],
    "output_arg": [_ARGUMENT],
    "attr": [_ATTR],
    "deprecation": {"version": int, "explanation": str},
    **dict.fromkeys(RUNTIME_HINTS[:-2]),
}
OP_LIST: Schema = {"op": [_OP]}

_API_ARGUMENT: Schema = dict.fromkeys(["name", "rename_to", "description"], str)
_API: Schema = {
    **dict.fromkeys(["graph_op_name", "deprecation_message", "summary", "description"], str),
    **dict.fromkeys(["description_prefix", "description_suffix"], str),
    "deprecation_version": int,
    "visibility": Enum(("DEFAULT_VISIBILITY", "VISIBLE", "SKIP", "HIDDEN")),
    "endpoint": [{"name": str, "deprecated": bool, "deprecation_version": int}],
    "in_arg": [_API_ARGUMENT],
    "out_arg": [_API_ARGUMENT],
    "attr": [{**_API_ARGUMENT, "default_value": _VALUE}],
    "arg_order": [str],
}
API_DEFS: Schema = {"op": [_API]}
