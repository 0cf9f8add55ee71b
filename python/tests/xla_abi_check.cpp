// Compiles only if what xla_abi.hpp states is what jaxlib's header has.
#include <xla/ffi/api/c_api.h>

#include "xla_abi.hpp"

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace upsweep::python::xla {

#define SAME(ours, field, theirs, their_field)                                      \
  static_assert(offsetof(ours, field) == offsetof(XLA_FFI_##theirs, their_field) && \
                sizeof(decltype(ours::field)) == sizeof(decltype(XLA_FFI_##theirs::their_field)))

static_assert(major_version == XLA_FFI_API_MAJOR && minor_version <= XLA_FFI_API_MINOR);
static_assert(static_cast<int>(extension_kind::metadata) == XLA_FFI_Extension_Metadata);
static_assert(static_cast<int>(error_code::invalid_argument) == XLA_FFI_Error_Code_INVALID_ARGUMENT);
static_assert(static_cast<int>(error_code::resource_exhausted) == XLA_FFI_Error_Code_RESOURCE_EXHAUSTED);
static_assert(static_cast<int>(error_code::internal) == XLA_FFI_Error_Code_INTERNAL);

using XLA_FFI_Base = decltype(XLA_FFI_Metadata_Extension::extension_base);  // whose own name has changed
SAME(extension, kind, Base, type);
SAME(version, minor, Api_Version, minor_version);
SAME(metadata, traits, Metadata, traits);
SAME(metadata_extension, answer, Metadata_Extension, metadata);
SAME(buffer, type, Buffer, dtype);
SAME(buffer, data, Buffer, data);
SAME(buffer, sizes, Buffer, dims);
SAME(buffers, each, Args, args);
SAME(buffers, each, Rets, rets);
SAME(text, size, ByteSpan, len);
SAME(numbers, count, Array, size);
SAME(numbers, data, Array, data);
SAME(attributes, values, Attrs, attrs);
SAME(error_arguments, code, Error_Create_Args, errc);
SAME(error_disposal, disposed, Error_Destroy_Args, error);
SAME(question<void*>, answer, Stream_Get_Args, stream);
SAME(question<std::int32_t>, answer, DeviceOrdinal_Get_Args, device_ordinal);
SAME(allocation, alignment, DeviceMemory_Allocate_Args, alignment);
SAME(allocation, data, DeviceMemory_Allocate_Args, data);
SAME(deallocation, data, DeviceMemory_Free_Args, data);
SAME(services, create_error, Api, XLA_FFI_Error_Create);
SAME(services, destroy_error, Api, XLA_FFI_Error_Destroy);
SAME(services, get_stream, Api, XLA_FFI_Stream_Get);
SAME(services, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
SAME(services, deallocate, Api, XLA_FFI_DeviceMemory_Free);
SAME(services, get_device, Api, XLA_FFI_DeviceOrdinal_Get);
SAME(frame, run, CallFrame, ctx);
SAME(frame, arguments, CallFrame, args);
SAME(frame, results, CallFrame, rets);
SAME(frame, given, CallFrame, attrs);

}  // namespace upsweep::python::xla
