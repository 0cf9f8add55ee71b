// All that the package uses of the library beyond its public names. No other file here may say `detail`.
#pragma once

#include <upsweep/core/shard_subtrees.hpp>
#include <upsweep/upsweep.hpp>

namespace upsweep::python {

// Errors and checks
using detail::checked_product;
using detail::fail;
using detail::footprint;
using detail::prepare_fault;
using detail::printable;

// Small arithmetic, and items as bytes
using detail::blank;
using detail::bytes_of;
using detail::clamp;
using detail::convert;
using detail::divide_up;
using detail::from_bytes;
using detail::larger;
using detail::log2_up;
using detail::plain_t;
using detail::promoted_t;
using detail::smaller;
using detail::to_sticky_float;

// Views
using detail::both;
using detail::computed_view;
using detail::converting_view;
using detail::length;
using detail::view_of;
using detail::zipped;

// Scans by a rule of our own
using detail::affine;
using detail::built_in;
using detail::check_shape;
using detail::combined_t;
using detail::compose_affine;
using detail::direction;
using detail::fused_multiply_add;
using detail::item_place;
using detail::make_job;
using detail::neutral;
using detail::no_init;
using detail::product;
using detail::run_scan;
using detail::scaled;
using detail::scan_rule;
using detail::two_to;
using detail::unfused_multiply;
using detail::weight_rule;

// The promised order, for kernels of our own
using detail::bounds;
using detail::compensated;
using detail::count_ones;
using detail::down_sweep;
using detail::every_item;
using detail::has_fast_path;
using detail::lowest_one;
using detail::power_of_two_down;
using detail::prefix;
using detail::slot;
using detail::up_sweep;
using detail::with_operator_for;

// Scans across ranks
using detail::fold_shard_subtrees;
using detail::shard_subtrees;

// Sorts that give both keys and places, and top_k of sliced rows
using detail::call_sort;
using detail::check_top_k_shape;
using detail::key_order;
using detail::places_in_segment;
using detail::run_top_k;
using detail::top_k_job;

// The CPU
using detail::for_each_task;
using detail::host_call;
using detail::host_threads;
using detail::open_subtrees;
using detail::vector_operator;

#if UPSWEEP_HAS_DEVICE
using detail::device_call;
using detail::device_guard;
using detail::for_each_index;
using detail::launch_blocks;
using detail::require_memory;
using detail::require_success;
using detail::temporary;

inline namespace UPSWEEP_BACKEND {

inline void allow_reserve(context& gpu, std::size_t bytes) { gpu.detail_scratch().allow_reserve(bytes); }
inline int multiprocessors_of(const context& gpu) { return gpu.detail_facts().multiprocessors; }
inline detail::fault_log& faults_of(const context& gpu) { return gpu.detail_queue()->faults(); }

}  // namespace UPSWEEP_BACKEND
#endif

}  // namespace upsweep::python
