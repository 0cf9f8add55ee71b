// Tensor cores: mma, wmma, and the loads and stores of their fragments.
#include <charconv>

#include "check/checker.hpp"
#include "ptx/addresses.hpp"
#include "ptx/primitives.hpp"
#include "ptx/tensor_core.hpp"

namespace upsweep::sim::ptx {
namespace {

// A matrix that is spread over a warp's registers. B counts as its transpose, so that its rows are as long as
// A's. In each tile of 8 rows, four lanes share a row, and each has some neighbouring elements. Tiles go
// down, then across.
struct fragment {
  type element;
  int rows;
  int columns;
  int neighbours;
  int registers;  // more than it needs where wmma keeps copies

  [[nodiscard]] int register_bytes() const { return element.bits == 64 ? 8 : 4; }
  [[nodiscard]] int per_register() const { return register_bytes() * 8 / element.bits; }

  // Calls `visit(register, shift, lane, row, column)` for each element.
  template <class F>
  void for_each(bool with_copies, F visit) const {
    const int own = rows * columns / warp_lanes;
    for (int i = 0; i < (with_copies ? registers * per_register() : own); ++i) {
      const int tile = i % own / neighbours;
      const int top = 8 * (tile % (rows / 8));
      const int left = tile / (rows / 8) * 4 * neighbours + i % neighbours;
      const int place = i / per_register();
      const int shift = i % per_register() * element.bits;
      for (int lane = 0; lane < warp_lanes; ++lane)
        visit(place, shift, lane, top + lane / 4, left + lane % 4 * neighbours);
    }
  }

  void read(const context& c, const slot* from, u64* elements) const {
    const u64 mask = bit_range(0, element.bits);
    for_each(false, [&](int place, int shift, int lane, int row, int column) {
      elements[row * columns + column] =
          element.bits == 64 ? c.at<u64>(from[place])[lane] : c.at<u32>(from[place])[lane] >> shift & mask;
    });
  }

  void write(const context& c, const slot* to, const u64* elements) const {
    for_each(true, [&](int place, int shift, int lane, int row, int column) {
      const u64 bits = elements[row * columns + column];
      if ((c.active >> lane & 1) == 0) return;
      if (element.bits == 64) return void(c.at<u64>(to[place])[lane] = bits);
      u32& word = c.at<u32>(to[place])[lane];
      word = (shift == 0 ? 0 : word) | static_cast<u32>(bits) << shift;
    });
  }
};

using matrix = std::array<u64, most_elements>;

struct product_form {
  fragment d, a, b, c;
  matrix_product product;
};

const instruction* multiply(const instruction& in, context& c) {
  const auto& form = in.detail_as<product_form>();
  static matrix a, b, sums;
  const slot* next = in.operands + form.d.registers;
  form.a.read(c, next, a.data());
  form.b.read(c, next += form.a.registers, b.data());
  form.c.read(c, next + form.b.registers, sums.data());
  multiply_and_add(form.product, a.data(), b.data(), sums.data());
  form.d.write(c, in.operands, sums.data());
  return &in + 1;
}

struct transfer_form {
  fragment of;
  space in;
  bool is_transposed;  // so that memory holds the fragment's columns one after another
};

// The arguments are the address and the stride, and for a store then the registers.
template <bool Stores>
const instruction* transfer(const instruction& in, context& c) {
  const auto& form = in.detail_as<transfer_form>();
  const fragment& of = form.of;
  const slot* arguments = Stores ? in.operands : in.operands + of.registers;
  const int first = lowest(c.active);
  const u64 start = address_in(c, form.in, arguments[0], first) + in.number;
  const u64 stride = c.at<u32>(arguments[1])[first];
  const int length = form.is_transposed ? of.rows : of.columns;
  const int bits = of.element.bits;
  const std::size_t bytes = length * bits / 8;
  static matrix elements;
  if (Stores) of.read(c, arguments + 2, elements.data());
  for (int line = 0; line < of.rows * of.columns / length; ++line) {
    const auto [at, is_private] = locate_one(in, c, first, form.in, start + line * stride * bits / 8, bytes,
                                             Stores ? use::writes : use::reads);
    if (c.checks && !is_private) c.checks->access(c.owner->lanes[first], {at, bytes, c.site_of(in), Stores});
    for (int i = 0; i < length; ++i) {
      u64& element = elements[form.is_transposed ? i * of.columns + line : line * of.columns + i];
      if (!Stores) element = 0;
      with_size(of.element.bytes(), [&](auto size) {
        const std::size_t count = std::min<std::size_t>(size, 8);
        Stores ? std::memcpy(at + i * bits / 8, &element, count)
               : std::memcpy(&element, at + i * bits / 8, count);
      });
      element = element >> i * bits % 8 & bit_range(0, bits);
    }
  }
  if (Stores) ++c.state->stores;
  if (!Stores) of.write(c, in.operands, elements.data());
  return &in + 1;
}

struct tiles_form {
  int count;
  space in;
  bool is_transposed;
};

// Where the two halves of a lane's word lie among a tile's eight rows.
u16& half_of(char* const* rows, int lane, int half, bool is_transposed) {
  const int row = lane / 4;
  const int column = lane % 4 * 2 + half;
  return is_transposed ? reinterpret_cast<u16*>(rows[column])[row]
                       : reinterpret_cast<u16*>(rows[row])[column];
}

// ldmatrix and stmatrix. Each of the first lanes gives the address of one row.
template <bool Stores>
const instruction* move_tiles(const instruction& in, context& c) {
  const auto& form = in.detail_as<tiles_form>();
  const slot* words = in.operands + Stores;
  context givers = c;
  givers.active &= static_cast<u32>(first_lanes(8 * form.count));
  if (givers.active == 0) return &in + 1;
  located found;
  locate(in, givers, form.in, in.operands[Stores ? 0 : form.count], 16, Stores ? use::writes : use::reads,
         found);
  found.spell_out(16);
  if (!Stores && c.checks) check_read(in, givers, found, 16, 16);
  alignas(64) char values[warp_lanes * 16]{};
  std::array<char*, warp_lanes> rows{};
  for (int lane = 0; lane < warp_lanes; ++lane)
    rows[lane] = Stores || (givers.active >> lane & 1) == 0 ? values + 16 * lane : found.addresses[lane];
  for (int tile = 0; tile < form.count; ++tile) {
    const auto half = [&](int lane, int which) -> u16& {
      return half_of(&rows[8 * tile], lane, which, form.is_transposed);
    };
    if (!Stores)
      set_lanes<u32>(c, words[tile], [&](int lane) { return half(lane, 0) | u32{half(lane, 1)} << 16; });
    for (int i = 0; Stores && i < 2 * warp_lanes; ++i) half(i / 2, i % 2) = c.at<u16>(words[tile])[i];
  }
  if (!Stores) return &in + 1;
  ++c.state->stores;
  if (c.checks) check_and_write(in, givers, found, 16, false, values);
  if (!c.checks)
    for_each_lane(givers.active, [&](int lane) { std::memcpy(found.addresses[lane], rows[lane], 16); });
  return &in + 1;
}

const instruction* transpose_tile(const instruction& in, context& c) {
  std::array<u16, 2 * warp_lanes> tile{};
  std::memcpy(tile.data(), c.at<u16>(in.operands[1]), sizeof tile);
  set_lanes<u32>(c, in.operands[0], [&](int lane) {
    return tile[lane % 4 * 16 + lane / 4] | u32{tile[lane % 4 * 16 + 8 + lane / 4]} << 16;
  });
  return &in + 1;
}

struct shape {
  int m = 0, n = 0, k = 0;
};

shape take_shape(builder& b) {
  const std::string_view text = b.take_starting("m");
  shape read;
  const char* next = text.data();
  for (int* size : {&read.m, &read.n, &read.k}) {
    if (next != text.data() + text.size())
      next = std::from_chars(next + 1, text.data() + text.size(), *size).ptr;
  }
  const auto fits = [](int size, int least, int most) {
    return size >= least && size <= most && std::has_single_bit(static_cast<u32>(size));
  };
  if (!fits(read.m, 8, 32) || !fits(read.n, 8, 32) || !fits(read.k, 4, 256)) throw unsupported{};
  return read;
}

fragment fragment_of(builder& b, char role, type element, shape size, std::size_t place) {
  fragment made{element, role == 'b' ? size.n : size.m, role == 'c' ? size.n : size.k, 2,
                static_cast<int>(b.elements(place).size())};
  if (element.bits > 64 || element.count > 1 || element.kind == type::predicate) throw unsupported{};
  if (role != 'c') made.neighbours = made.per_register();
  const int elements = made.rows * made.columns;
  if (made.columns % (4 * made.neighbours) != 0 || elements > most_elements ||
      (role == 'c' && element.bits < 16))
    throw unsupported{};
  if (made.registers * made.per_register() * warp_lanes < elements)
    b.complain("a fragment has too few registers");
  return made;
}

void add_registers(builder& b, std::size_t place, const fragment& of, std::vector<value>& to) {
  for (const operand& part : b.elements(place))
    to.push_back(b.read(part, of.element.bits >= 32 ? of.element : b32));
}

void emit_with_results(builder& b, draft_instruction in, std::size_t count, int bytes) {
  for (std::size_t i = 0; i < count; ++i) in.results.push_back(b.target(b.elements(0)[i], bytes));
  const std::vector<value> results = in.results;
  b.emit(std::move(in));
  for (std::size_t i = 0; i < count; ++i) b.write(b.elements(0)[i], results[i]);
}

void lower_product(builder& b) {
  if (!b.take_starting("sp").empty()) throw unsupported{};
  const shape size = take_shape(b);
  // Here wmma's fragments are the same for either order of the memory that they came from.
  const bool is_row_column = b.take_one_of({"row", "col"}) == 0 && b.has("col");
  b.take_one_of({"row", "col"});
  if (b.name() == "mma" && !is_row_column) throw unsupported{};
  std::vector<type> types;
  while (b.peek_type()) types.push_back(b.take_type());
  if (types.size() == 2) types.insert(types.begin() + 1, 2, {type::half, 16});
  if (types.size() != 4) throw unsupported{};
  const matrix_product product{size.m,
                               size.n,
                               size.k,
                               types[0],
                               types[1],
                               types[2],
                               types[3],
                               b.take("satfinite"),
                               b.take_one_of({"and", "xor"}) == 1};
  b.take("popc");
  b.take("rn");
  if (!is_supported(product)) throw unsupported{};
  const product_form form{fragment_of(b, 'c', types[0], size, 0), fragment_of(b, 'a', types[1], size, 1),
                          fragment_of(b, 'b', types[2], size, 2), fragment_of(b, 'c', types[3], size, 3),
                          product};
  draft_instruction in{.run = multiply, .detail = b.kernel.keep(form)};
  add_registers(b, 1, form.a, in.arguments);
  add_registers(b, 2, form.b, in.arguments);
  add_registers(b, 3, form.c, in.arguments);
  emit_with_results(b, std::move(in), form.d.registers, form.d.register_bytes());
}

void lower_transfer(builder& b, bool stores) {
  const int role = b.take_one_of({"a", "b", "c", "d"});
  const int order = b.take_one_of({"row", "col"});
  if (role < 0 || order < 0 || (stores && role != 3)) throw unsupported{};
  const shape size = take_shape(b);
  const address where = b.read_address(!stores, b.take_space());
  const transfer_form form{fragment_of(b, "abcc"[role], b.take_type(), size, stores), where.in,
                           (order == 1) != (role == 1)};
  const value stride =
      b.count() > 2 ? b.read(2, b32) : b.constant(form.is_transposed ? form.of.rows : form.of.columns);
  draft_instruction in{.run = stores ? transfer<true> : transfer<false>,
                       .arguments = {where.base, stride},
                       .number = where.offset,
                       .detail = b.kernel.keep(form)};
  if (stores) add_registers(b, 1, form.of, in.arguments);
  emit_with_results(b, std::move(in), stores ? 0 : form.of.registers, form.of.register_bytes());
}

void lower_tiles(builder& b, bool stores) {
  const int count = 1 << std::max(b.take_one_of({"x1", "x2", "x4"}), 0);
  if (!b.take("m8n8") || !b.take("b16")) throw unsupported{};
  if (std::ssize(b.elements(stores)) != count) b.complain("the vector has the wrong length");
  const bool is_transposed = b.take("trans");
  if (b.name() == "movmatrix") return b.write(b({transpose_tile, 4, {4}}, b.read(1, b32)));
  const address where = b.read_address(!stores, b.take_space());
  draft_instruction in{.run = stores ? move_tiles<true> : move_tiles<false>,
                       .arguments = {where.base},
                       .number = where.offset,
                       .detail = b.kernel.keep(tiles_form{count, where.in, is_transposed})};
  for (int i = 0; stores && i < count; ++i) in.arguments.push_back(b.read(b.elements(1)[i], b32));
  emit_with_results(b, std::move(in), stores ? 0 : count, 4);
}

}  // namespace

bool lower_matrix(builder& b) {
  const std::string_view name = b.name();
  const bool moves_tiles = name == "ldmatrix" || name == "stmatrix" || name == "movmatrix";
  if (!moves_tiles && name != "mma" && name != "wmma") return false;
  b.take("sync");
  b.take("aligned");
  const bool multiplies = name == "mma" || b.take("mma");
  emit_warp_meeting(b);
  if (multiplies) {
    lower_product(b);
    return true;
  }
  moves_tiles ? lower_tiles(b, name == "stmatrix") : lower_transfer(b, b.take_one_of({"load", "store"}) == 1);
  // The whole warp makes each access, so it is over for all lanes when any goes on.
  emit_warp_meeting(b);
  return true;
}

}  // namespace upsweep::sim::ptx
