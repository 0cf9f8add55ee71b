// The part of the binary interface of XLA's foreign functions that the handler uses, at its version 0.3.
// Stating it here keeps jaxlib out of the build. A test compares it with jaxlib's header.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(performance-enum-size): the interface fixes them
namespace upsweep::python::xla {

inline constexpr int major_version = 0;
inline constexpr int minor_version = 3;

struct error;
struct execution;

enum class extension_kind { metadata = 1 };
enum class error_code { invalid_argument = 3, resource_exhausted = 8, internal = 13 };

struct extension {
  std::size_t size;
  extension_kind kind;
  extension* next;
};

// What nearly every struct begins with.
struct header {
  std::size_t size;
  extension* extensions;
};

struct version : header {
  int major;
  int minor;
};

struct metadata {
  std::size_t size;
  version wanted;
  std::uint32_t traits;
};

struct metadata_extension : extension {
  metadata* answer;
};

struct buffer : header {
  int type;
  void* data;
  std::int64_t rank;
  const std::int64_t* sizes;
};

struct buffers : header {
  std::int64_t count;
  const int* kinds;
  const buffer* const* each;
};

struct text {
  const char* data;
  std::size_t size;
};

struct numbers {
  int type;
  std::size_t count;
  const std::int64_t* data;
};

// In the order of their names.
struct attributes : header {
  std::int64_t count;
  const int* kinds;
  const text* const* names;
  const void* const* values;
};

struct error_arguments : header {
  const char* message;
  error_code code;
};

struct error_disposal : header {
  error* disposed;
};

template <class Answer>
struct question : header {
  execution* run;
  Answer answer;
};

struct allocation : header {
  execution* run;
  std::size_t bytes;
  std::size_t alignment;
  void* data;
};

struct deallocation : header {
  execution* run;
  std::size_t bytes;
  void* data;
};

struct services : header {
  version offered;
  const void* internal;
  error* (*create_error)(error_arguments*);
  const void* get_message;
  void (*destroy_error)(error_disposal*);
  const void* register_handler;
  error* (*get_stream)(question<void*>*);
  const void* types_and_states[4];
  error* (*allocate)(allocation*);
  error* (*deallocate)(deallocation*);
  const void* threads_futures_and_runs[6];
  error* (*get_device)(question<std::int32_t>*);
};

struct frame : header {
  const services* api;
  execution* run;
  int stage;
  buffers arguments;
  buffers results;
  attributes given;
};

// XLA's number for each dtype, in our order.
inline constexpr int type_numbers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16, 11, 12, 15, 18};

}  // namespace upsweep::python::xla
// NOLINTEND(performance-enum-size)
