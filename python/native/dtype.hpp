// The types of items that arrays may have, known only at run time.
#pragma once

#include <cstdint>
#include <string_view>

namespace upsweep::python {

enum class dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  time,  // NumPy's datetime64 and timedelta64, in any unit
};

// The values are DLPack's type codes.
enum class family : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  ieee = 2,
  brain = 4,
  complex = 5,
  boolean = 6
};

struct dtype_facts {
  std::string_view name;
  python::family family;
  int bytes;
};

inline constexpr dtype_facts all_dtypes[] = {
    {"bool", family::boolean, 1},
    {"int8", family::signed_integer, 1},
    {"int16", family::signed_integer, 2},
    {"int32", family::signed_integer, 4},
    {"int64", family::signed_integer, 8},
    {"uint8", family::unsigned_integer, 1},
    {"uint16", family::unsigned_integer, 2},
    {"uint32", family::unsigned_integer, 4},
    {"uint64", family::unsigned_integer, 8},
    {"float16", family::ieee, 2},
    {"bfloat16", family::brain, 2},
    {"float32", family::ieee, 4},
    {"float64", family::ieee, 8},
    {"complex64", family::complex, 8},
    {"complex128", family::complex, 16},
    {"time", family::signed_integer, 8},
};

constexpr const dtype_facts& facts(dtype type) { return all_dtypes[static_cast<int>(type)]; }
constexpr bool is_float(dtype type) { return type >= dtype::float16 && type <= dtype::float64; }
constexpr bool is_half(dtype type) { return type == dtype::float16 || type == dtype::bfloat16; }
constexpr bool is_complex(dtype type) { return facts(type).family == family::complex; }
constexpr bool is_integer(dtype type) { return type >= dtype::int8 && type <= dtype::uint64; }
constexpr bool is_unsigned(dtype type) { return type >= dtype::uint8 && type <= dtype::uint64; }

// A type of that size, for items that move as they are.
constexpr dtype bits_of_size(int bytes) {
  return bytes == 1   ? dtype::uint8
         : bytes == 2 ? dtype::uint16
         : bytes == 4 ? dtype::uint32
         : bytes == 8 ? dtype::uint64
                      : dtype::complex128;
}

// Whether converting from one to the other leaves the bytes as they are.
constexpr bool have_same_bits(dtype a, dtype b) {
  return a == b || (is_integer(a) && is_integer(b) && facts(a).bytes == facts(b).bytes);
}

}  // namespace upsweep::python
