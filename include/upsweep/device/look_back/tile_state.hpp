// The tile states, through which tiles pass totals to later tiles.
//
// A state is a value cut into 32-bit pieces, each stored with the call's epoch in one atomic word. So a
// reader needs no fence, and a new epoch empties every state with no kernel to clear them.
#pragma once

#include <upsweep/backend/backend.hpp>
#include <upsweep/core/bytes.hpp>

#if UPSWEEP_HAS_DEVICE
namespace upsweep::detail {
inline namespace UPSWEEP_KERNELS {

struct tile_states {
  // A launch does everything, or only the publishing of one level (0 and up), or all but publishing.
  static constexpr int only_pass = -1;
  static constexpr int last_pass = -2;

  // Tile states of an even number of words are aligned to move two at a time.
  template <class T>
  static constexpr int at_once = 2 - words_of<T> % 2;

  std::uint64_t* words;
  std::uint32_t epoch;
  std::uint32_t stride;
  int pass;
  // Whether a tile may overwrite what earlier tiles have read, so that tile states must order other memory
  // too.
  bool orders_memory;

  template <class T>
  UPSWEEP_DEVICE void publish(std::uint64_t state, const T& value) const {
    const auto pieces = to_words(value);
    if (orders_memory) backend::fence();
    for (int w = 0; w < words_of<T>; w += at_once<T>) {
      const std::uint64_t tag = std::uint64_t{epoch} << 32;
      const std::uint64_t tagged[] = {tag | pieces.at[w], tag | pieces.at[w + at_once<T> - 1]};
      if constexpr (at_once<T> == 2) {
        backend::store_two_relaxed(words + state * stride + w, tagged);
      } else {
        backend::store_relaxed(words + state * stride + w, tagged[0]);
      }
    }
  }

  // False if some piece is not there yet.
  template <class T>
  UPSWEEP_DEVICE bool try_read(std::uint64_t state, as_words<T>& pieces) const {
    bool complete = true;
    for (int w = 0; w < words_of<T>; w += at_once<T>) {
      std::uint64_t tagged[at_once<T>];
      if constexpr (at_once<T> == 2) {
        backend::load_two_relaxed(words + state * stride + w, tagged);
      } else {
        tagged[0] = backend::load_relaxed(words + state * stride + w);
      }
      for (int k = 0; k < at_once<T>; ++k) {
        pieces.at[w + k] = static_cast<word>(tagged[k]);
        complete &= static_cast<word>(tagged[k] >> 32) == epoch;
      }
    }
    return complete;
  }
};

}  // namespace UPSWEEP_KERNELS
}  // namespace upsweep::detail
#endif
