// One warp tile in shared memory. It moves to and from global memory in aligned 16-byte vectors
// whatever the array's own alignment, and touches no byte outside the items asked for.
#pragma once

#include <upsweep/tuning/fit.hpp>
#include <upsweep/warp/lane_team.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

// The 16 bytes that start `offset` (0 to 15, and a multiple of `Unit`) bytes into the pair.
template <int Unit>
UPSWEEP_DEVICE backend::vector straddle(backend::vector low, backend::vector high, int offset) {
  items<word, 8> words{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  UPSWEEP_UNROLL
  for (int k = 0; k < 6; ++k) words[k] = (offset & 8) != 0 ? words[k + 2] : words[k];
  UPSWEEP_UNROLL
  for (int k = 0; k < 5; ++k) words[k] = Unit < 8 && (offset & 4) != 0 ? words[k + 1] : words[k];
  UPSWEEP_UNROLL
  for (int k = 0; k < 4; ++k)
    words[k] = Unit < 4 ? backend::funnel_shift(words[k], words[k + 1], (offset & 3) * 8) : words[k];
  return {words[0], words[1], words[2], words[3]};
}

// The part of an array that a shared tile mirrors: bytes [begin, end) after `origin`. All three are multiples
// of `Unit`.
template <class Byte, int Unit>
struct byte_span {
  Byte* origin;
  int begin;
  int end;
  bool fills_tile;

  UPSWEEP_DEVICE int skew() const {
    return Unit >= vector_bytes ? 0
                                : static_cast<int>(reinterpret_cast<std::uintptr_t>(origin) % vector_bytes);
  }
};

template <int Bytes>
struct alignas(Bytes) aligned_bytes {
  unsigned char at[Bytes];
};

template <class T>
using piece_of = std::conditional_t<vector_bytes % sizeof(T) == 0 && alignof(T) == sizeof(T), T,
                                    aligned_bytes<smaller(int{vector_bytes}, bytes_of<T> & -bytes_of<T>)>>;

// Each lane owns `LaneBytes` neighbouring bytes. A shared tile that lanes only read side by side need not be
// `Swizzled`.
template <int LaneBytes, bool Swizzled = true>
class shared_tile {
  using vector = backend::vector;

 public:
  static constexpr int bytes = warp_width * LaneBytes;

  // Starts to bring the span in. Its bytes land as skewed as they are in global memory, until settle().
  template <int Unit>
  UPSWEEP_DEVICE void request(byte_span<const char, Unit> span) {
    const int skew = span.skew();
    const auto* aligned = reinterpret_cast<const vector*>(span.origin - skew);
    const int begin = span.begin + skew;
    const int end = span.end + skew;
    if (!span.fills_tile) {
      clear();
      full_warp{}.sync();
    }
    for_whole_vectors(aligned, begin, end, span.fills_tile,
                      [&](const vector* from, int v) { backend::start_copy(&at(v), from); });
    for_edge_bytes(begin, end, [&](int b) { byte_at(b) = span.origin[b - skew]; });
  }

  // Called once the whole warp's copies have arrived.
  template <int Unit>
  UPSWEEP_DEVICE void settle(byte_span<const char, Unit> span) {
    const int skew = span.skew();
    if (skew == 0) return;
    const vector next_lanes = owned(lane() + 1, 0);
    vector low = owned(lane(), 0);
    full_warp{}.sync();
    UPSWEEP_UNROLL
    for (int v = 0; v < lane_vectors; ++v) {
      const vector high = v + 1 < lane_vectors ? owned(lane(), v + 1) : next_lanes;
      owned(lane(), v) = straddle<Unit>(low, high, skew);
      low = high;
    }
    full_warp{}.sync();
  }

  template <int Unit>
  UPSWEEP_DEVICE void send(byte_span<char, Unit> span) {
    const int skew = span.skew();
    auto* aligned = reinterpret_cast<vector*>(span.origin - skew);
    const int begin = span.begin + skew;
    const int end = span.end + skew;
    if (skew == 0) {
      for_whole_vectors(aligned, begin, end, span.fills_tile,
                        [&](vector* to, int v) { backend::store_streaming(to, at(v)); });
    } else {
      for_whole_vectors(aligned, begin, end, span.fills_tile, [&](vector* to, int v) {
        backend::store_streaming(to, straddle<Unit>(at(v - 1), at(v), vector_bytes - skew));
      });
    }
    for_edge_bytes(begin, end, [&](int b) { span.origin[b - skew] = byte_at(b - skew); });
  }

  // So that the places with no item hold no stale bytes. The caller synchronizes.
  UPSWEEP_DEVICE void clear() {
    UPSWEEP_UNROLL_TWICE
    for (int v = lane(); v <= vectors; v += warp_width) vectors_[v] = {};
  }

  // A packet is `PacketItems` neighbouring items of one lane, in a whole number of vectors.
  template <class T, int PacketItems>
  UPSWEEP_DEVICE items<T, PacketItems> read_packet(int owner, int packet) {
    constexpr int size = PacketItems * bytes_of<T> / vector_bytes;
    items<vector, size> raw;
    UPSWEEP_UNROLL
    for (int v = 0; v < size; ++v) raw[v] = owned(owner, packet * size + v);
    return from_bytes<items<T, PacketItems>>(raw);
  }

  template <class T, int PacketItems>
  UPSWEEP_DEVICE void write_packet(int owner, int packet, const items<T, PacketItems>& x) {
    constexpr int size = PacketItems * bytes_of<T> / vector_bytes;
    const auto raw = from_bytes<items<vector, size>>(x);
    UPSWEEP_UNROLL
    for (int v = 0; v < size; ++v) owned(owner, packet * size + v) = raw[v];
  }

  // Where the items of a shared tile that is not swizzled have landed, with no need to settle.
  template <class T>
  UPSWEEP_DEVICE T* landed(int skew) {
    static_assert(!Swizzled);
    return reinterpret_cast<T*>(reinterpret_cast<char*>(vectors_) + skew);
  }

  // An item may lie across vectors, so it moves in the widest pieces that cannot.
  template <class T>
  UPSWEEP_DEVICE T read_item(int place) {
    auto raw = blank<items<piece_of<T>, bytes_of<T> / bytes_of<piece_of<T>>>>();
    for (int k = 0; k < raw.size(); ++k) raw[k] = piece<T>(place * raw.size() + k);
    return from_bytes<T>(raw);
  }

  template <class T>
  UPSWEEP_DEVICE void write_item(int place, const T& x) {
    const auto raw = from_bytes<items<piece_of<T>, bytes_of<T> / bytes_of<piece_of<T>>>>(x);
    for (int k = 0; k < raw.size(); ++k) piece<T>(place * raw.size() + k) = raw[k];
  }

  // The bytes of one vector stay together.
  UPSWEEP_DEVICE char& byte_at(unsigned b) {
    return reinterpret_cast<char*>(vectors_)[b ^ swizzle(b / LaneBytes) * vector_bytes];
  }

 private:
  static constexpr int lane_vectors = LaneBytes / vector_bytes;
  static constexpr int vectors = warp_width * lane_vectors;
  // Shared memory serves 8 vectors at once, if they lie in different columns of its 128-byte lines. Without
  // the swizzle, this many of 8 neighbouring lanes would meet in one column when each reads its own first
  // vector.
  static constexpr int crowd = Swizzled ? smaller(8, lane_vectors & -lane_vectors) : 1;

  static UPSWEEP_DEVICE int lane() { return full_warp{}.rank(); }

  // A lane keeps its vector v in its place v ^ swizzle(lane). With 4 vectors to a lane, for example:
  //
  //   lane                       0  1  2  3  4  5  6  7
  //   column of its first place  0  4  0  4  0  4  0  4
  //   swizzle                    0  0  1  1  2  2  3  3
  //   column of its vector 0     0  4  1  5  2  6  3  7
  //
  // Padding would part the lanes too, but a copy into a shifted line reads half as much again.
  static UPSWEEP_DEVICE unsigned swizzle(unsigned owner) { return owner / (8 / crowd) % crowd; }

  // A lane's vector, then one counted from the start of the tile.
  UPSWEEP_DEVICE vector& owned(unsigned owner, unsigned v) {
    return vectors_[owner * lane_vectors + (v ^ swizzle(owner))];
  }
  UPSWEEP_DEVICE vector& at(unsigned v) { return vectors_[v ^ swizzle(v / lane_vectors)]; }

  template <class T>
  UPSWEEP_DEVICE piece_of<T>& piece(int index) {
    return reinterpret_cast<piece_of<T>&>(byte_at(index * bytes_of<piece_of<T>>));
  }

  // Calls move(address, index) for the vectors that lie wholly in bytes [begin, end) after `aligned`.
  template <class Vector, class Move>
  UPSWEEP_DEVICE void for_whole_vectors(Vector* aligned, int begin, int end, bool fills_tile,
                                        const Move& move) {
    if (fills_tile) {
      Vector* const mine = aligned + lane();
      UPSWEEP_UNROLL
      for (int v = 0; v < vectors; v += warp_width)
        if (v > 0 || begin == 0 || lane() > 0) move(mine + v, v + lane());
      return;
    }
    UPSWEEP_UNROLL_TWICE
    for (int v = (begin + vector_bytes - 1) / vector_bytes + lane(); v < end / vector_bytes; v += warp_width)
      move(aligned + v, v);
  }

  // The rest of those bytes, one to a lane.
  template <class Move>
  static UPSWEEP_DEVICE void for_edge_bytes(int begin, int end, const Move& move) {
    if ((begin | end) % vector_bytes == 0) return;
    const int head_end = smaller((begin + vector_bytes - 1) & -vector_bytes, end);
    const bool takes_head = lane() < vector_bytes;
    const int b = takes_head ? begin + lane() : larger(end & -vector_bytes, head_end) + lane() - vector_bytes;
    if (b < (takes_head ? head_end : end)) move(b);
  }

  alignas(128) vector vectors_[vectors + 1];  // a skewed span reaches into one more
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
