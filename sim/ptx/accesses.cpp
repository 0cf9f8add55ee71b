// Loads and stores.
#include "check/checker.hpp"
#include "ptx/addresses.hpp"
#include "ptx/ordering.hpp"
#include "ptx/primitives.hpp"
#include "runtime/atomics.hpp"

namespace upsweep::sim::ptx {
namespace {

using pattern = located::pattern;

constexpr std::size_t widest_access = 16;

struct access_form {
  space in;
  int elements;
  strength kind;
  bool is_aggregate;
};

// Each lane reads by itself, since the checks may show one an older value.
[[gnu::noinline]] void read_flags(const instruction& in, context& c, located& found, std::size_t bytes,
                                  char* values) {
  const site where = c.site_of(in);
  bool spins = false;
  found.spell_out(bytes);
  for_each_lane(c.active, [&](int lane) {
    if (found.checked >> lane & 1)
      spins |= before_flag_read(c.arrive(lane, where), found.addresses[lane], bytes,
                                in.detail_as<access_form>().kind);
    with_size(bytes, [&](auto size) { std::memcpy(values + lane * size, found.addresses[lane], size); });
    if (c.checks) c.checks->thread_suspended();
    found.addresses[lane] = values + lane * bytes;
  });
  found.is = pattern::scattered;
  if (spins || c.checks) c.rest(spins);
}

[[gnu::noinline]] void write_flags(const instruction& in, context& c, located& found, std::size_t bytes,
                                   const char* values) {
  const site where = c.site_of(in);
  found.spell_out(bytes);
  for_each_lane(c.active, [&](int lane) {
    if (found.checked >> lane & 1)
      before_flag_write(c.arrive(lane, where), found.addresses[lane], bytes,
                        in.detail_as<access_form>().kind);
    std::memcpy(found.addresses[lane], values + lane * bytes, bytes);
  });
  active->note_signal();
  c.rest(false);
}

// Eight lanes mostly read within eight words, as those of a row of a tile do. One vector then serves them.
// It may reach past the memory's end, so that must have a margin.
void gather_words(const context& c, slot to, const char* base, const u32* offsets) {
  alignas(64) u32 masked[warp_lanes];
  u32* words = c.is_whole ? c.at<u32>(to) : masked;
  for (int i = 0; i < warp_lanes; i += 8) {
    const __m256i from_first =
        _mm256_sub_epi32(_mm256_load_si256(reinterpret_cast<const __m256i*>(offsets + i)),
                         _mm256_set1_epi32(static_cast<int>(offsets[i])));
    if (_mm256_testz_si256(from_first, _mm256_set1_epi32(~31))) {
      const __m256i near = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(base + offsets[i]));
      _mm256_store_si256(reinterpret_cast<__m256i*>(words + i),
                         _mm256_permutevar8x32_epi32(near, _mm256_srli_epi32(from_first, 2)));
    } else {
      for (int lane = i; lane < i + 8; ++lane)
        words[lane] = *reinterpret_cast<const u32*>(base + offsets[lane]);
    }
  }
  if (!c.is_whole) blend(c.at<u32>(to), masked, c.active);
}

// In each half of the vectors.
[[gnu::always_inline]] inline void transpose(__m256 (&rows)[4]) {
  const __m256 xy[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
  const __m256 zw[] = {_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
  rows[0] = _mm256_shuffle_ps(xy[0], xy[1], 0x44);
  rows[1] = _mm256_shuffle_ps(xy[0], xy[1], 0xee);
  rows[2] = _mm256_shuffle_ps(zw[0], zw[1], 0x44);
  rows[3] = _mm256_shuffle_ps(zw[0], zw[1], 0xee);
}

// These two move four words for each lane, as in float4, from or to `base` plus the lane's offset.
void gather_quads(const context& c, const slot* to, const char* base, const u32* offsets) {
  alignas(64) u32 masked[4][warp_lanes];
  std::array<u32*, 4> words;
  for (int k = 0; k < 4; ++k) words[k] = c.is_whole ? c.at<u32>(to[k]) : masked[k];
  const auto quad = [&](int lane) { return reinterpret_cast<const float*>(base + offsets[lane]); };
  for (int i = 0; i < warp_lanes; i += 8) {
    __m256 rows[4];
    for (int k = 0; k < 4; ++k) rows[k] = _mm256_loadu2_m128(quad(i + k + 4), quad(i + k));
    transpose(rows);
    for (int k = 0; k < 4; ++k) _mm256_store_ps(reinterpret_cast<float*>(words[k] + i), rows[k]);
  }
  for (int k = 0; k < 4 && !c.is_whole; ++k) blend(c.at<u32>(to[k]), masked[k], c.active);
}

void scatter_quads(const context& c, const slot* from, char* base, const u32* offsets) {
  std::array<const float*, 4> words;
  for (int k = 0; k < 4; ++k) words[k] = c.at<float>(from[k]);
  const auto quad = [&](int lane) { return reinterpret_cast<float*>(base + offsets[lane]); };
  for (int i = 0; i < warp_lanes; i += 8) {
    __m256 rows[4];
    for (int k = 0; k < 4; ++k) rows[k] = _mm256_load_ps(words[k] + i);
    transpose(rows);
    for (int k = 0; k < 4; ++k) _mm256_storeu2_m128(quad(i + k + 4), quad(i + k), rows[k]);
  }
}

// Null unless the access is of such words, in one piece of memory.
template <class T>
const u32* offsets_of_quads(const access_form& form, const located& found) {
  if (sizeof(T) != 4 || form.elements != 4) return nullptr;
  return found.is == pattern::indexed      ? found.offsets
         : found.is == pattern::contiguous ? strides<u32>[4].data()
                                           : nullptr;
}

template <class T>
const instruction* load(const instruction& in, context& c) {
  using word = std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<std::is_signed_v<T>, s32, u32>>;
  const auto& form = in.detail_as<access_form>();
  const std::size_t bytes = sizeof(T) * form.elements;
  located found;
  char values[warp_lanes * widest_access];
  locate(in, c, form.in, in.operands[form.elements], bytes, use::reads, found);
  if (form.kind != strength::plain) {
    read_flags(in, c, found, bytes, values);
  } else if (c.checks) {
    check_read(in, c, found, bytes, sizeof(T));
  }
  if (const u32* offsets = offsets_of_quads<T>(form, found)) {
    gather_quads(c, in.operands, found.base, offsets);
    return &in + 1;
  }
  for (int k = 0; k < form.elements; ++k) {
    const slot to = in.operands[k];
    const T* first = reinterpret_cast<const T*>(found.base) + k;
    if (found.is == pattern::uniform) {
      set_lanes<word>(c, to, [value = *first](int) { return value; });
    } else if (found.is == pattern::contiguous && form.elements == 1) {
      set_lanes<word>(c, to, [=](int lane) { return first[lane]; });
    } else if (found.is == pattern::contiguous) {
      set_lanes<word>(c, to, [&](int lane) { return first[lane * form.elements]; });
    } else if (found.is == pattern::indexed && sizeof(T) == 4 && found.checked != 0 &&
               (!found.within || found.within->written)) {
      gather_words(c, to, reinterpret_cast<const char*>(first), found.offsets);
    } else if (found.is == pattern::indexed) {
      set_lanes<word>(c, to, [&](int lane) {
        return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + found.offsets[lane]);
      });
    } else {
      for_each_lane(c.active, [&](int lane) {
        c.at<word>(to)[lane] = reinterpret_cast<const T*>(found.addresses[lane])[k];
      });
    }
  }
  return &in + 1;
}

template <class T>
const instruction* store(const instruction& in, context& c) {
  const auto& form = in.detail_as<access_form>();
  const std::size_t bytes = sizeof(T) * form.elements;
  // Under even seeds, another warp may see the flags of only some lanes.
  if (form.kind != strength::plain && c.checks && active->chosen.seed % 2 == 0) {
    if (const u32 later = c.active & (c.active - 1) & static_cast<u32>(active->random.bits()))
      c.leave(later, &in);
  }
  located found;
  locate(in, c, form.in, in.operands[0], bytes, use::writes, found);
  // With the checks, a store that changes nothing may be part of a spin.
  if (!c.checks || found.checked == 0) ++c.state->stores;
  const bool is_only_a_store = !c.checks && form.kind == strength::plain && c.active == ~0U;
  if (const u32* offsets = is_only_a_store ? offsets_of_quads<T>(form, found) : nullptr) {
    scatter_quads(c, in.operands + 1, found.base, offsets);
    return &in + 1;
  }
  const auto element = [&](int k) { return c.at<word_of<T>>(in.operands[1 + k]); };
  alignas(64) T packed[warp_lanes * widest_access / sizeof(T)];
  const auto pack = [&]<int Count>(std::integral_constant<int, Count>) {
    std::array<const word_of<T>*, Count> from;
    for (int k = 0; k < Count; ++k) from[k] = element(k);
    for (int lane = 0; lane < warp_lanes && Count * sizeof(T) <= widest_access; ++lane) {
      for (int k = 0; k < Count; ++k) packed[lane * Count + k] = static_cast<T>(from[k][lane]);
    }
  };
  const bool is_packed = form.elements == 1 && sizeof(T) >= 4;
  if (form.elements == 1 && !is_packed) pack(std::integral_constant<int, 1>{});
  if (form.elements == 2) pack(std::integral_constant<int, 2>{});
  if (form.elements == 4) pack(std::integral_constant<int, 4>{});
  const char* values =
      is_packed ? reinterpret_cast<const char*>(element(0)) : reinterpret_cast<const char*>(packed);

  if (found.checked != 0 && form.kind != strength::plain) {
    write_flags(in, c, found, bytes, values);
  } else if (found.checked != 0 && c.checks) {
    check_and_write(in, c, found, bytes, form.is_aggregate, values);
  } else if (found.is == pattern::contiguous) {
    with_size(bytes, [&](auto size) { std::memcpy(found.base, values, size * warp_lanes); });
  } else if (found.is == pattern::indexed && c.active == ~0U) {
    with_size(bytes, [&](auto size) {
      for (int lane = 0; lane < warp_lanes; ++lane)
        std::memcpy(found.base + found.offsets[lane], values + lane * size, size);
    });
  } else {
    found.spell_out(bytes);
    with_size(bytes, [&](auto size) {
      for_each_lane(c.active,
                    [&](int lane) { std::memcpy(found.addresses[lane], values + lane * size, size); });
    });
  }
  return &in + 1;
}

handler load_of(type element) {
  if (element.bytes() == 1) return element.is_signed() ? load<s8> : load<u8>;
  if (element.bytes() == 2) return element.is_signed() ? load<s16> : load<u16>;
  return element.bytes() == 4 ? load<u32> : load<u64>;
}

handler store_of(type element) {
  return element.bytes() == 1   ? store<u8>
         : element.bytes() == 2 ? store<u16>
         : element.bytes() == 4 ? store<u32>
                                : store<u64>;
}

// A kernel's arguments are constants of its launch.
bool lower_argument(builder& b, type element) {
  const std::optional<u64> first = b.kernel_argument_at(1);
  const u64 bytes = b.elements(0).size() * element.bytes();
  if (!first || element.bits > 64 || *first > b.kernel.code->parameter_bytes ||
      *first + bytes > b.kernel.code->parameter_bytes)
    return false;
  for (u64 offset = *first; const operand& to : b.elements(0)) {
    b.write(to, b.launch_constant(static_cast<u32>(offset), element, false), element.is_signed());
    offset += element.bytes();
  }
  return true;
}

}  // namespace

bool lower_access(builder& b) {
  const bool loads = b.name() == "ld" || b.name() == "ldu";
  if (!loads && (b.name() != "st" || b.has("async"))) return false;
  const memory_order order = take_order(b, strength::plain);
  const space in = b.take_space();
  b.ignore_hints();
  const std::size_t count = std::size_t{1} << (1 + b.take_one_of({"v2", "v4"}));
  type element = b.take_type();
  const std::span<const operand> parts = b.elements(loads ? 0 : 1);
  if (parts.size() != count) b.complain("the vector has the wrong length");
  if (count * element.bytes() > widest_access) throw unsupported{};
  if (loads && in == space::parameter && lower_argument(b, element)) return true;

  const address where = b.read_address(loads ? 1 : 0, in);
  std::vector<value> values;
  if (element.bits == 128) {
    const std::array<value, 2> halves = b.halves_of(parts[0]);
    values.assign(halves.begin(), halves.end());
  } else {
    for (const operand& part : parts)
      values.push_back(loads ? b.target(part, std::max(element.bytes(), 4)) : b.read(part, element));
  }
  // Whatever is wider than a word may be a struct with padding.
  const bool is_aggregate = count * element.bytes() > 4 && !element.is_float();
  const auto* form =
      b.kernel.keep(access_form{where.in, static_cast<int>(values.size()),
                                where.in == space::local ? strength::plain : order.kind, is_aggregate});
  emit_release(b, order);
  if (loads) {
    b.emit({.run = load_of(element),
            .results = values,
            .arguments = {where.base},
            .number = where.offset,
            .detail = form});
    for (std::size_t i = 0; i < count && element.bits < 128; ++i)
      b.write(parts[i], values[i], element.is_signed());
  } else {
    values.insert(values.begin(), where.base);
    b.emit({.run = store_of(element), .arguments = values, .number = where.offset, .detail = form});
  }
  emit_acquire(b, order);
  return true;
}

}  // namespace upsweep::sim::ptx
