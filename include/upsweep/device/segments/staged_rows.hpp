// The rows of a ragged tile in shared memory, and how they move. A chunk may start at any row.
//
// Rows lie in the order of memory. After each `chunk` of them comes a gap, which keeps the threads of
// neighbouring chunks off each other's banks.
#pragma once

#include <upsweep/core/rows_of_items.hpp>
#include <upsweep/core/small_divisor.hpp>
#include <upsweep/device/tile/access.hpp>
#include <upsweep/tuning/fit.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// A tile that `IsFlat` has rows of one item. A thread takes up to `Rounds` full chunks of a tile.
template <int Threads, int Chunk, int Rounds, int Resident, bool IsFlat, bool HasGaps = true, int Width = 0>
struct ragged_tile_shape {
  static constexpr int threads = Threads;
  static constexpr int chunk = Chunk;
  static constexpr int packet_items = smaller(Chunk, 4);
  static constexpr int rounds = Rounds;
  static constexpr int resident = Resident;
  static constexpr bool is_flat = IsFlat;
  static constexpr int width = Width;  // 0 where only the run knows it
  static constexpr int widest_gap = !HasGaps || Chunk == 1 ? 0 : Chunk >= 8 ? 2 : 1;

  // A gap counts rows, or words where a row is less.
  template <class T>
  static constexpr int gap_rows = IsFlat && Chunk >= 4 && 4 % sizeof(T) == 0 ? 4 / bytes_of<T> : 1;
};

struct ragged_tile_size {
  int width;  // in columns
  int ranks;  // the threads of each column
  int slots;  // the room for rows, in chunks
  int widest_gap;
};

// What a block knows of its tile, and of the thread's place there.
struct ragged_tile_place : ragged_tile_size {
  int gap;
  int rank;
  int column;
  int columns;  // that exist, of `width`
  std::int64_t first_column;
  std::int64_t inner;
  small_divisor divisor;  // the width

  UPSWEEP_DEVICE bool has_column() const { return rank < ranks && column < columns; }
};

// Rows [begin, end) of a tile, which are those from origin + begin of the array.
struct staged_span {
  std::int64_t origin;
  int begin;
  int end;
};

// A chunk's items, of which those from `past_gap` on lie beyond a gap. Places are counted in bytes, which
// keeps compilers from working each out afresh.
template <class T, bool HasGaps>
struct staged_chunk {
  char* memory;
  int near;
  int far;
  int step;
  int past_gap;

  UPSWEEP_DEVICE T& operator[](int k) const {
    return *reinterpret_cast<T*>(memory + ((!HasGaps || k < past_gap ? near : far) + k * step));
  }
  UPSWEEP_DEVICE void put(int k, const T& x) const { (*this)[k] = x; }
  UPSWEEP_DEVICE void skip(int items) {
    near += items * step;
    far += items * step;
    past_gap -= items;
  }
};

template <class T, class TileShape>
class staged_rows {
  static constexpr int chunk = TileShape::chunk;
  static constexpr int gap_rows = TileShape::template gap_rows<T>;
  static constexpr bool has_gaps = TileShape::widest_gap != 0;
  // Aligned arrays move in these.
  using piece = std::conditional_t<TileShape::is_flat, word, backend::vector>;
  static constexpr int piece_items = TileShape::is_flat               ? gap_rows
                                     : sizeof(piece) % sizeof(T) == 0 ? bytes_of<piece> / bytes_of<T>
                                                                      : 1;
  static constexpr int batch = 8;

 public:
  using chunk_type = staged_chunk<T, has_gaps>;

  static UPSWEEP_INLINE constexpr int bytes(const ragged_tile_size& size) {
    return (size.slots * (chunk + size.widest_gap * gap_rows) * size.width * bytes_of<T> + 127) & -128;
  }

  // They lie `offset` bytes into `memory`.
  UPSWEEP_DEVICE staged_rows(char* memory, int offset, const ragged_tile_place& tile)
      : memory_(memory), offset_(offset), tile_(tile) {}

  // The thread's column, from a row upwards or downwards.
  template <bool Reversed>
  UPSWEEP_DEVICE chunk_type chunk_from(unsigned row) const {
    constexpr int sign = Reversed ? -1 : 1;
    const int column = tile_.column * bytes_of<T>;
    const unsigned next_line = Reversed ? row / chunk - 1 : row / chunk + 1;
    return {memory_, start_of(row, row / chunk, tile_.gap) + column,
            start_of(row, next_line, tile_.gap) + column, sign * row_bytes(),
            static_cast<int>(Reversed ? row % chunk + 1 : chunk - row % chunk)};
  }

  // They arrive by the next wait_for_copies().
  template <class In>
  UPSWEEP_DEVICE void request(const In& in, const staged_span& span) const {
    move(
        in, span,
        [&](const auto& stored, auto& place, std::int64_t position) {
          request_item<sizeof(T)>(place, stored, position);
        },
        [](auto* place, const auto* from) {
          if constexpr (TileShape::is_flat) {
            backend::start_item_copy(place, from);
          } else {
            backend::start_copy(place, from);
          }
        },
        fetch_share{});
  }

  template <class Out>
  UPSWEEP_DEVICE void send(const Out& out, const staged_span& span) const {
    move(
        out, span,
        [&](const auto& stored, const T& item, std::int64_t position) {
          device_access{}.write(stored, position, item);
        },
        [](const auto* items, auto* to) {
          if constexpr (TileShape::is_flat) {
            *to = *items;
          } else {
            backend::store_streaming(to, *items);
          }
        },
        deliver_share{});
  }

 private:
  UPSWEEP_DEVICE int row_bytes() const { return tile_.width * bytes_of<T>; }
  UPSWEEP_DEVICE T& at(int byte) const { return *reinterpret_cast<T*>(memory_ + byte); }

  UPSWEEP_DEVICE int start_of(unsigned row, unsigned gaps_before, int gap) const {
    return offset_ +
           static_cast<int>(row * row_bytes() + gaps_before * (has_gaps ? gap * gap_rows * row_bytes() : 0));
  }

  UPSWEEP_DEVICE bool rows_are_aligned() const {
    return TileShape::is_flat || ((tile_.inner | tile_.width) & (piece_items - 1)) == 0;
  }

  // Calls one(view, place, position) for single items, several(place, address) for pieces, and share() for
  // what a converting view moves itself.
  template <class View, class One, class Several, class Share>
  UPSWEEP_DEVICE void move(const View& view, const staged_span& span, [[maybe_unused]] const One& one,
                           [[maybe_unused]] const Several& several,
                           [[maybe_unused]] const Share& share) const {
    const auto& stored = stored_items(view);
    if constexpr (is_converting<View>) {
      if constexpr (TileShape::is_flat) {
        if (T* const data = view.plain(span.origin + span.begin, larger(span.end - span.begin, 1)))
          return move(array<T>{data, unknown_size}, span, one, several, share);
      } else if constexpr (piece_items > 1) {
        if (rows_are_aligned() && view.has_vectors())
          return for_each<piece_items>(view, span, [&](T& place, std::int64_t position) {
            several(reinterpret_cast<piece*>(&place), reinterpret_cast<piece*>(view.address(position)));
          });
      }
      share_out(view, span, share);
    } else {
      const auto one_stored = [&](T& place, std::int64_t position) { one(stored, place, position); };
      if constexpr (is_array<plain_t<decltype(stored)>> && piece_items > 1) {
        using stored_piece = std::conditional_t<std::is_const_v<std::remove_pointer_t<decltype(stored.data)>>,
                                                const piece, piece>;
        if (rows_are_aligned() && reinterpret_cast<std::uintptr_t>(stored.data) % sizeof(piece) == 0) {
          move_edges(span, one_stored);
          return for_each<piece_items>(view, span, [&](T& place, std::int64_t position) {
            several(reinterpret_cast<piece*>(&place),
                    reinterpret_cast<stored_piece*>(stored.data + position));
          });
        }
      }
      for_each<1>(view, span, one_stored);
    }
  }

  // The thread's share is its column of every `ranks`th row.
  template <class View, class Share>
  UPSWEEP_DEVICE void share_out(const View& view, const staged_span& span, const Share& share) const {
    const int first_row = span.begin + tile_.rank;
    const int count = tile_.has_column() ? divide_up(larger(span.end - first_row, 0), tile_.ranks) : 0;
    const std::int64_t first = (span.origin + first_row) * tile_.inner + tile_.first_column + tile_.column;
    const std::int64_t step = tile_.ranks * tile_.inner;
    share(
        view, count, [&](int k) { return first + k * step; },
        [&](int k) {
          const unsigned row = first_row + k * tile_.ranks;
          return &at(start_of(row, row / chunk, tile_.gap) + tile_.column * bytes_of<T>);
        });
  }

  // Calls use(place, position) for the thread's share of the span, in groups of `Items` neighbours.
  template <int Items, class View, class Use>
  UPSWEEP_DEVICE void for_each([[maybe_unused]] const View& view, const staged_span& span,
                               const Use& use) const {
    if constexpr (TileShape::is_flat) {
      // With a constant gap, a batch's places are constants apart.
      if (tile_.gap == TileShape::widest_gap)
        return for_each_of_flat<Items, TileShape::widest_gap>(span, use);
      if constexpr (TileShape::widest_gap > 1) for_each_of_flat<Items, 1>(span, use);
    } else {
      // A rank's threads take a row, or `Items` rows in pieces.
      const unsigned column_of_all = tile_.column * Items;
      const int row_of_rank = tile_.divisor.divide(column_of_all);
      const int column = static_cast<int>(column_of_all) - (Items == 1 ? 0 : row_of_rank * tile_.width);
      if (tile_.rank >= tile_.ranks || column >= tile_.columns) return;
      const int step = tile_.ranks * Items;
      int row = span.begin + tile_.rank * Items + (Items == 1 ? 0 : row_of_rank);
      const auto place = [&](int k) -> T& {
        return at(start_of(row + k * step, static_cast<unsigned>(row + k * step) / chunk, tile_.gap) +
                  column * bytes_of<T>);
      };
      const std::int64_t first_column = tile_.first_column + column;
      if constexpr (is_gathered<View>) {
        UPSWEEP_KEEP_ROLLED
        for (; row < span.end; row += batch * step) {
          items<std::int64_t, batch> rows;
          UPSWEEP_UNROLL
          for (int k = 0; k < batch; ++k)
            rows[k] = stored_row(view, span.origin + smaller(row + k * step, span.end - 1));
          UPSWEEP_UNROLL
          for (int k = 0; k < batch; ++k)
            if (row + k * step < span.end) use(place(k), rows[k] * tile_.inner + first_column);
        }
      } else {
        constexpr int together = smaller(int{batch}, larger(chunk / Items, 1));
        std::int64_t position = (span.origin + row) * tile_.inner + first_column;
        const std::int64_t stride = step * tile_.inner;
        UPSWEEP_KEEP_ROLLED
        for (; row + (together - 1) * step < span.end; row += together * step) {
          UPSWEEP_UNROLL
          for (int k = 0; k < together; ++k, position += stride) use(place(k), position);
        }
        UPSWEEP_KEEP_ROLLED
        for (; row < span.end; row += step, position += stride) use(place(0), position);
      }
    }
  }

  template <int Items, int Gap, class Use>
  UPSWEEP_DEVICE void for_each_of_flat(const staged_span& span, const Use& use) const {
    constexpr unsigned step = TileShape::threads * Items;
    constexpr int bytes_apart = (step + step / chunk * Gap * gap_rows) * bytes_of<T>;
    static_assert(step % chunk == 0);
    const int own = static_cast<int>(threadIdx.x) * Items;
    const unsigned first = own + (span.begin - own + step - 1) / step * step;
    int left = static_cast<int>(larger(span.end - static_cast<int>(first) - Items + int{step}, 0) / step);
    int byte = start_of(first, first / chunk, Gap);
    std::int64_t position = span.origin + first;
    UPSWEEP_KEEP_ROLLED
    for (; left >= batch; left -= batch, byte += batch * bytes_apart, position += batch * step) {
      UPSWEEP_UNROLL
      for (int k = 0; k < batch; ++k) use(at(byte + k * bytes_apart), position + k * step);
    }
    UPSWEEP_UNROLL
    for (int k = 0; k < batch - 1; ++k)
      if (k < left) use(at(byte + k * bytes_apart), position + k * step);
  }

  // The items of a flat span that share a piece with others outside it.
  template <class One>
  UPSWEEP_DEVICE void move_edges([[maybe_unused]] const staged_span& span,
                                 [[maybe_unused]] const One& one) const {
    if constexpr (TileShape::is_flat) {
      const auto thread = static_cast<int>(threadIdx.x);
      if (thread >= 2 * piece_items) return;
      const int head_end = smaller((span.begin + piece_items - 1) & -piece_items, span.end);
      const bool takes_head = thread < piece_items;
      const int row =
          takes_head ? span.begin + thread : larger(span.end & -piece_items, head_end) + thread - piece_items;
      if (row < (takes_head ? head_end : span.end))
        one(at(start_of(row, row / chunk, tile_.gap)), span.origin + row);
    }
  }

  char* memory_;
  int offset_;
  const ragged_tile_place& tile_;
};

// The block asks the cache for the tile's columns of `rows` rows.
template <class In>
UPSWEEP_DEVICE void prefetch_rows([[maybe_unused]] const In& in,
                                  [[maybe_unused]] const ragged_tile_place& tile,
                                  [[maybe_unused]] std::int64_t first, [[maybe_unused]] int rows) {
  if constexpr (is_zipped<In>) {
    prefetch_rows(in.first, tile, first, rows);
    prefetch_rows(in.second, tile, first, rows);
  } else if constexpr (is_converting<In> || is_array<plain_t<decltype(stored_items(in))>>) {
    constexpr int line_items = larger(128 / bytes_of<item_t<In>>, 1);
    if (!is_gathered<In> && tile.width == tile.inner) {
      if (threadIdx.x == 0) prefetch_items(stored_items(in), first * tile.inner, rows * tile.width);
      return;
    }
    UPSWEEP_KEEP_ROLLED
    for (auto row = static_cast<int>(threadIdx.x); row < rows; row += static_cast<int>(blockDim.x)) {
      const std::int64_t start = stored_row(in, first + row) * tile.inner + tile.first_column;
      UPSWEEP_KEEP_ROLLED
      for (int column = 0; column < tile.columns; column += line_items) {
        if constexpr (is_converting<In>) {
          backend::prefetch_line(in.address(start + column));
        } else {
          backend::prefetch_line(stored_items(in).data + start + column);
        }
      }
    }
  }
}

// An output of the type `reused` takes the places of those items.
template <class In>
struct staged_types {
  using reused = item_t<In>;
  static constexpr int bytes = bytes_of<reused>;
};

template <class First, class Second>
struct staged_types<zipped<First, Second>> {
  using reused = item_t<Second>;
  static constexpr int bytes = bytes_of<item_t<First>> + bytes_of<reused>;
};

// A view's arrays, one after the other. The second comes first, so that a zipped output can take its place.
template <class In, class TileShape>
struct staged_view : staged_rows<item_t<In>, TileShape> {
  using staged_rows<item_t<In>, TileShape>::staged_rows;
};

template <class First, class Second, class TileShape>
struct staged_view<zipped<First, Second>, TileShape> {
  using firsts = staged_view<First, TileShape>;
  using seconds = staged_view<Second, TileShape>;
  using item = item_t<zipped<First, Second>>;

  struct chunk_type {
    typename firsts::chunk_type first;
    typename seconds::chunk_type second;

    UPSWEEP_DEVICE item operator[](int k) const { return {first[k], second[k]}; }
    UPSWEEP_DEVICE void put(int k, const item& x) const {
      first.put(k, x.first);
      second.put(k, x.second);
    }
    UPSWEEP_DEVICE void skip(int items) {
      first.skip(items);
      second.skip(items);
    }
  };

  seconds second;
  firsts first;

  static UPSWEEP_INLINE constexpr int bytes(const ragged_tile_size& size) {
    return firsts::bytes(size) + seconds::bytes(size);
  }

  UPSWEEP_DEVICE staged_view(char* memory, int offset, const ragged_tile_place& tile)
      : second(memory, offset, tile), first(memory, offset + seconds::bytes(tile), tile) {}

  template <bool Reversed>
  UPSWEEP_DEVICE chunk_type chunk_from(unsigned row) const {
    return {first.template chunk_from<Reversed>(row), second.template chunk_from<Reversed>(row)};
  }

  UPSWEEP_DEVICE void request(const zipped<First, Second>& in, const staged_span& span) const {
    first.request(in.first, span);
    second.request(in.second, span);
  }

  UPSWEEP_DEVICE void send(const zipped<First, Second>& out, const staged_span& span) const {
    first.send(out.first, span);
    second.send(out.second, span);
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
