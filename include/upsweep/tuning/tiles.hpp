// The sizes of tiles. They change the speed, and never the bits.
#pragma once

namespace upsweep::detail {

// Tuned on an H200.
struct default_tuning {
  static constexpr int warps = 4;

  // Bytes of a tile for each thread. Bytes in flight hide the look-back, so large arrays get 32 KB tiles.
  static constexpr int thread_bytes = 256;

  // Small arrays get small tiles, to keep every multiprocessor busy. So do chips with too little shared
  // memory for several large tiles each.
  static constexpr int small_thread_bytes = 64;
  static constexpr int least_large_tiles_per_multiprocessor = 4;
  static constexpr int least_shared_bytes_for_large_tiles = 128 << 10;

  // Each level of the look-back has 2^radix_bits times fewer cells than the one below.
  static constexpr int radix_bits = 5;

  // How far ahead of its own a tile asks for input, which keeps memory busy while tiles wait. A reduction's
  // tiles do not wait, and it slows them.
  static constexpr int prefetch_bytes = 4 << 20;

  // The same for boxes, which take short rows and middle axes.
  static constexpr int box_threads = 256;
  static constexpr int box_thread_bytes = 128;
  static constexpr int box_radix_bits = 3;

  // A sort's tiles, of keys alone and of pairs. A thread's keys wait in registers, and with their values in
  // shared memory.
  static constexpr int sort_threads = 256;
  static constexpr int sort_key_words = 48;
  static constexpr int sort_resident_tiles = 3;
  static constexpr int pair_sort_threads = 384;
  static constexpr int pair_sort_thread_bytes = 248;
  static constexpr int pair_sort_resident_tiles = 2;
  static constexpr int small_sort_threads = 256;
  static constexpr int small_sort_thread_bytes = 104;
  static constexpr int small_sort_items = 17;
  static constexpr int small_sort_resident_tiles = 3;
  static constexpr int counting_threads = 1024;

  // Large tiles of pairs are bound by their stores, and keys alone by their instructions.
  static constexpr bool pairs_leave_in_lines = true;

  // The most keys that one block sorts, and that it picks the best from.
  static constexpr int window_threads = 512;
  static constexpr int window_items = 8192;

  // The most tiles, of 2,048 ids, that group_by ranks in two launches.
  static constexpr int most_direct_group_tiles = 128;
};

// Chosen to fit 64 KB of shared memory without spilling. They have not been timed.
struct amd_tuning : default_tuning {
  // Three tiles of 16 KB fit a compute unit, where only one of 32 KB would.
  static constexpr int thread_bytes = 128;
  static constexpr int least_shared_bytes_for_large_tiles = 64 << 10;
  static constexpr int prefetch_bytes = 0;

  static constexpr int box_thread_bytes = 64;

  static constexpr int sort_key_words = 20;
  static constexpr int pair_sort_threads = 256;
  static constexpr int pair_sort_thread_bytes = 88;
  static constexpr int small_sort_thread_bytes = 48;
  static constexpr int small_sort_resident_tiles = 2;
  static constexpr bool pairs_leave_in_lines = false;
};

}  // namespace upsweep::detail
