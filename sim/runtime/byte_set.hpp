// A set of addresses, which is small where they follow a pattern.
#pragma once

#include <cstdint>
#include <vector>

namespace upsweep::sim::detail {

// Bits `first` to `first + count - 1`, which lie in one word.
inline std::uint64_t bit_range(std::size_t first, std::size_t count) {
  return (count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1) << first;
}

// Calls `visit(word, mask)` for the words of a bitmap that hold these bits.
template <class F>
void for_each_word(std::size_t first, std::size_t count, F visit) {
  while (count > 0) {
    const std::size_t here = count < 64 - first % 64 ? count : 64 - first % 64;
    visit(first / 64, bit_range(first % 64, here));
    first += here;
    count -= here;
  }
}

class byte_set {
 public:
  // A word is 64 aligned bytes, and a mask has a bit for each. Additions come in the order of the addresses.
  void add_words(std::uintptr_t first, std::size_t count, std::uint64_t mask);
  void add_range(const void* first, std::size_t bytes);
  // No run may cross either end.
  void erase_words(std::uintptr_t first, std::uintptr_t end);

  // Null if there is none.
  [[nodiscard]] const char* first_in_common(const byte_set& other) const;

  struct run {
    std::uintptr_t first;
    std::uintptr_t end;
    std::uint64_t mask;

    bool operator==(const run& other) const {
      return first == other.first && end == other.end && mask == other.mask;
    }
  };
  [[nodiscard]] const std::vector<run>& runs() const { return runs_; }

 private:
  std::vector<run> runs_;
};

}  // namespace upsweep::sim::detail
