// Where a block gets its entries: from a row of keys, or from the list to which a row was narrowed.
//
// for_each_chunk gives every thread of the block the same number of chunks. A chunk answers with masks, so
// that only the few items that pass a threshold are made into entries.
#pragma once

#include <upsweep/device/tile/access.hpp>
#include <upsweep/device/top_k/entry.hpp>
#include <upsweep/tuning/fit.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A thread's keys: `Loads` packets of neighbours, one from each stripe of the block.
template <class Source, int Threads, int Packet, int Loads>
struct key_chunk {
  using key = typename Source::key;
  using entry_type = typename Source::entry_type;
  using bits_type = typename key_order<key>::bits_type;
  using packet = std::conditional_t<Packet == 1, key, backend::vector>;
  static constexpr int size = Packet * Loads;

  const Source& source;
  word first;
  word valid;
  items<packet, Loads> packets;

  UPSWEEP_DEVICE word index(word j) const { return first + j / Packet * (Packet * Threads) + j % Packet; }

  // Which of them come before `bound`. Only the chunks around its index must look twice at the ties.
  UPSWEEP_DEVICE word before(const entry_type& bound) const {
    const bool takes_ties = first < bound.index;
    const bool takes_none = bound.bits() < source.order.least_bits() + !takes_ties;
    word mask = up_to(source.order.rough_limit(bound.bits() - !takes_ties)) & (takes_none ? 0 : valid);
    if (takes_ties && index(size - 1) >= bound.index) {
      UPSWEEP_KEEP_ROLLED
      for (word rest = mask; rest != 0; rest &= rest - 1)
        if (!(source.at(index(lowest_one(rest))) < bound)) mask ^= rest & ~(rest - 1);
    }
    return mask;
  }

  UPSWEEP_DEVICE entry_type least() const {
    if (valid == 0) return entry_type::after_all();
    bits_type rough = rough_bits(0);
    UPSWEEP_UNROLL
    for (int j = 1; j < size; ++j) rough = smaller(rough, rough_bits(j));
    const bits_type bits = source.order.bits_of_rough(rough);
    return entry_type::of(bits, index(lowest_one(up_to(source.order.rough_limit(bits)))));
  }

 private:
  UPSWEEP_DEVICE bits_type rough_bits(int j) const {
    if constexpr (Packet == 1 || sizeof(key) >= 4) {
      return source.order.rough_bits(from_bytes<items<key, Packet>>(packets[j / Packet])[j % Packet]);
    } else {
      const int byte = j % Packet * bytes_of<key>;
      return source.order.rough_bits(
          from_bytes<key>(to_words(packets[j / Packet]).at[byte / 4] >> byte % 4 * 8));
    }
  }

  UPSWEEP_DEVICE word up_to(bits_type rough_limit) const {
    word mask = 0;
    UPSWEEP_UNROLL
    for (int j = 0; j < size; ++j)
      if (rough_bits(j) <= rough_limit) mask |= word{1} << j;
    return mask;
  }
};

template <class Keys>
struct row_source {
  using key = item_t<Keys>;
  using entry_type = entry<typename key_order<key>::bits_type>;

  const Keys& keys;
  const key_order<key>& order;
  std::int64_t start;
  word size;

  UPSWEEP_DEVICE entry_type at(word i) const { return entry_type::of(order.bits_of(read(i)), i); }

  // Just past every entry that the row could have.
  UPSWEEP_DEVICE entry_type end() const { return entry_type::of(order.mask, size); }

  // Arrays move in aligned vectors. The few items around those come first, one to a thread. Where a chunk has
  // no item, it repeats an earlier one.
  template <int Threads, class Visit>
  UPSWEEP_DEVICE void for_each_chunk(word begin, word end, const Visit& visit) const {
    using chunk_type = key_chunk<row_source, Threads, packet, loads>;
    constexpr word step = Threads * chunk_type::size;
    word head = 0;
    if constexpr (is_array<Keys>)
      head = smaller<word>(
          (0 - reinterpret_cast<std::uintptr_t>(keys.data + start + begin)) % vector_bytes / sizeof(key),
          end - begin);
    const word edges = head + (end - begin - head) % packet;
    word first = begin + head;
    word left = end - begin - edges;
    UPSWEEP_KEEP_ROLLED
    for (bool is_edge = edges != 0; is_edge || left != 0; is_edge = false) {
      chunk_type chunk{*this, first + threadIdx.x * packet, low_bits<word>(chunk_type::size), {}};
      if (is_edge) {
        chunk.first = threadIdx.x < head ? begin + threadIdx.x : smaller(end - edges + threadIdx.x, end - 1);
        chunk.valid = threadIdx.x < edges;
        items<key, chunk_type::size> same;
        const key one = read(chunk.first);
        UPSWEEP_UNROLL
        for (int j = 0; j < chunk_type::size; ++j) same[j] = one;
        chunk.packets = from_bytes<decltype(chunk.packets)>(same);
      } else if (left >= step) {
        UPSWEEP_UNROLL
        for (int v = 0; v < loads; ++v) chunk.packets[v] = load<Threads>(chunk.first, v);
        first += step;
        left -= step;
      } else {
        const int own = threadIdx.x * packet < left
                            ? static_cast<int>((left - threadIdx.x * packet - 1) / (Threads * packet)) + 1
                            : 0;
        chunk.valid = low_bits<word>(own * packet);
        UPSWEEP_UNROLL
        for (int v = 0; v < loads; ++v)
          chunk.packets[v] = load<Threads>(own == 0 ? first : chunk.first, v < own ? v : 0);
        left = 0;
      }
      visit(chunk);
    }
  }

 private:
  static constexpr int packet = is_array<Keys> ? vector_bytes / bytes_of<key> : 1;
  static constexpr int loads = is_array<Keys> ? smaller(4, 32 / packet) : 8;

  UPSWEEP_DEVICE key read(word i) const { return device_access{}.read(keys, start + i); }

  template <int Threads>
  UPSWEEP_DEVICE auto load(word first, int stripe) const {
    if constexpr (is_array<Keys>) {
      return reinterpret_cast<const backend::vector*>(keys.data + start + first)[stripe * Threads];
    } else {
      return read(first + stripe * Threads);
    }
  }
};

template <class Entry, int Threads>
struct entry_chunk {
  static constexpr int size = 64 / bytes_of<Entry>;

  word first;
  items<Entry, size> entries = blank<items<Entry, size>>();

  UPSWEEP_DEVICE word index(word j) const { return first + j * Threads; }

  UPSWEEP_DEVICE word before(const Entry& bound) const {
    word mask = 0;
    UPSWEEP_UNROLL
    for (int j = 0; j < size; ++j)
      if (entries[j] < bound) mask |= word{1} << j;
    return mask;
  }

  UPSWEEP_DEVICE Entry least() const {
    Entry found = entries[0];
    UPSWEEP_UNROLL
    for (int j = 1; j < size; ++j) found = smaller(found, entries[j]);
    return found;
  }
};

template <class Entry>
struct list_source {
  const Entry* entries;
  word size;

  UPSWEEP_DEVICE Entry at(word i) const { return entries[i]; }

  template <int Threads, class Visit>
  UPSWEEP_DEVICE void for_each_chunk(word begin, word end, const Visit& visit) const {
    using chunk_type = entry_chunk<Entry, Threads>;
    UPSWEEP_KEEP_ROLLED
    for (word first = begin; first < end; first += Threads * chunk_type::size) {
      chunk_type chunk{first + threadIdx.x};
      UPSWEEP_UNROLL
      for (int j = 0; j < chunk_type::size; ++j)
        chunk.entries[j] = chunk.index(j) < end ? entries[chunk.index(j)] : Entry::after_all();
      visit(chunk);
    }
  }
};

// Puts the entries of a chunk's mask in `to`, from `slot` on, and returns those for which there is no room.
// They are read again, from the cache, since registers cannot be indexed.
template <class Source, class Chunk, class Entry>
UPSWEEP_DEVICE word append_entries(const Source& source, const Chunk& chunk, word mask, Entry* to, word slot,
                                   word room) {
  UPSWEEP_KEEP_ROLLED
  for (; mask != 0 && slot < room; mask &= mask - 1) to[slot++] = source.at(chunk.index(lowest_one(mask)));
  return mask;
}

// The least of the warp's share of [begin, end).
template <int Threads, class Source>
UPSWEEP_DEVICE auto least_of_warp(const Source& source, word begin, word end) {
  auto least = decltype(source.at(0))::after_all();
  source.template for_each_chunk<Threads>(begin, end,
                                          [&](const auto& chunk) { least = smaller(least, chunk.least()); });
  return least_of_lanes(least);
}

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
