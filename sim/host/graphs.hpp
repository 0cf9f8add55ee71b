// Graphs: work that is kept, with the order among it.
#pragma once

#include <upsweep_sim/runtime_types.hpp>

#include <memory>
#include <optional>

#include "host/timeline.hpp"

namespace upsweep::sim::detail {

// What a stream or a node does. It gets all that precedes it, and adds itself.
using action = std::function<cudaError_t(past&)>;

inline cudaError_t do_nothing(past& /*before*/) { return cudaSuccess; }

}  // namespace upsweep::sim::detail

struct CUgraphNode_st {
  upsweep::sim::detail::action run;
  std::vector<std::size_t> after;  // places in the graph
  std::size_t place = 0;
  std::optional<int> type;  // as the toolkit numbers it; none if the node was captured
};

struct CUgraph_st {
  CUgraph_st() = default;
  CUgraph_st(const CUgraph_st& other);

  cudaGraphNode_t add(upsweep::sim::detail::action run, std::vector<std::size_t> after);
  // Runs a copy of the graph as it is now.
  [[nodiscard]] upsweep::sim::detail::action as_action() const;
  cudaError_t run(upsweep::sim::detail::past& before) const;
  // Leaves out the nodes of a cycle.
  [[nodiscard]] std::vector<std::size_t> in_order() const;

  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
  std::vector<std::shared_ptr<CUuserObject_st>> objects;
};

struct CUgraphExec_st {
  std::unique_ptr<CUgraph_st> graph;
  upsweep::sim::detail::past done;  // its launches follow each other, on whichever streams
};
