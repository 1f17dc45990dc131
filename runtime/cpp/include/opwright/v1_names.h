// The runtime's public names, but for `ops`. A project's client_session.h brings them into its own
// namespace, where they stand beside its own `ops`.
#pragma once

#include "opwright/attr_values.h"
#include "opwright/client_session.h"
#include "opwright/eager.h"

namespace opwright::v1::names {

namespace error = ::opwright::error;
namespace errors = ::opwright::errors;
namespace tensor = ::opwright::tensor;

using opwright::AsTensor, opwright::Tensor, opwright::TensorView;
using opwright::AttrList, opwright::Input, opwright::InputList, opwright::Scope;
using opwright::AttrValue, opwright::OneOrList;
using opwright::ClientSession, opwright::RunOptions, opwright::Worker, opwright::WorkerOptions;
using opwright::StatusError, opwright::WorkerEvent, opwright::WorkerStats;
using opwright::Node, opwright::Operation, opwright::Output, opwright::OutputHash;
using opwright::OkStatus, opwright::OutputList, opwright::Status;
using opwright::PartialTensorShape, opwright::TensorShape, opwright::TensorShapeUtils;

using opwright::DataType, opwright::DataTypeSize, opwright::DataTypeString;
using opwright::DataTypeToEnum, opwright::DT_INVALID, opwright::DT_VARIANT;
#define OPWRIGHT_CASE(constant, Type, name) using opwright::constant;
OPWRIGHT_INTERNAL_DTYPES(OPWRIGHT_CASE)
#undef OPWRIGHT_CASE

using opwright::bfloat16, opwright::complex128, opwright::complex64, opwright::half;
using opwright::int16, opwright::int32, opwright::int64, opwright::int8, opwright::tstring;
using opwright::qint16, opwright::qint32, opwright::qint8, opwright::quint16, opwright::quint8;
using opwright::uint16, opwright::uint32, opwright::uint64, opwright::uint8, opwright::string;

}  // namespace opwright::v1::names
