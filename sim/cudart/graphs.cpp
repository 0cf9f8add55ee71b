// Graphs that are built node by node.
#include <span>

#include "cudart/toolkit.hpp"

namespace upsweep::sim::cudart {
namespace {

using node_list = const cudaGraphNode_t*;

struct node_work {
  toolkit::cudaGraphNodeType type;
  action run;
  cudaError_t error = run ? cudaSuccess : cudaErrorInvalidValue;
};

template <class Parameters>
node_work kernel_work(const Parameters& given) {
  node_work work{toolkit::cudaGraphNodeTypeKernel, {}, cudaErrorInvalidDeviceFunction};
  if (given.extra) refuse("a kernel node whose arguments are given as `extra`");
  if (const ptx::kernel_code* code = kernel_at(given.func).code)
    work.error = prepare_launch(launch_of(*code, size_of(given.gridDim), size_of(given.blockDim),
                                          given.kernelParams, given.sharedMemBytes),
                                code->needs, work.run);
  return work;
}

node_work copy_work(const copy_3d& copy) {
  return {toolkit::cudaGraphNodeTypeMemcpy, copy_of(copy.to, copy.from, copy.size, copy.kind)};
}

template <class Parameters>
node_work fill_work(const Parameters& given) {
  const bool is_sized = given.elementSize == 1 || given.elementSize == 2 || given.elementSize == 4;
  return {toolkit::cudaGraphNodeTypeMemset,
          is_sized ? fill_of({given.dst, given.pitch}, {given.width * given.elementSize, given.height},
                             given.value, given.elementSize)
                   : action{}};
}

node_work work_of(const toolkit::cudaKernelNodeParams* given) { return kernel_work(*given); }
node_work work_of(const toolkit::cudaMemcpy3DParms* given) { return copy_work(copy_from(*given)); }
node_work work_of(const toolkit::cudaMemsetParams* given) { return fill_work(*given); }
node_work work_of(const toolkit::cudaHostNodeParams* given) {
  return {toolkit::cudaGraphNodeTypeHost, call_of(given->fn, given->userData)};
}
node_work work_of(cudaGraph_t child) { return {toolkit::cudaGraphNodeTypeGraph, child->as_action()}; }

// As under a capture, a graph's memory is allocated at once and kept.
template <class Parameters>
node_work allocation_work(Parameters& given) {
  allocation* made = allocate(given.bytesize, cudaMemoryTypeDevice, given.poolProps.location.id);
  if (made) made->is_of_graph = true;
  given.dptr = made ? made->start : nullptr;
  return {toolkit::cudaGraphNodeTypeMemAlloc, do_nothing, made ? cudaSuccess : cudaErrorMemoryAllocation};
}

bool holds(cudaGraph_t graph, cudaGraphNode_t node) {
  return node && node->place < graph->nodes.size() && graph->nodes[node->place].get() == node;
}

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, std::size_t count,
                     node_work work) {
  if (work.error != cudaSuccess) return failure(work.error);
  if (!node || !graph || (!after && count > 0)) return failure(cudaErrorInvalidValue);
  std::vector<std::size_t> places;
  for (cudaGraphNode_t earlier : std::span(after, count)) {
    if (!holds(graph, earlier)) return failure(cudaErrorInvalidValue);
    places.push_back(earlier->place);
  }
  *node = graph->add(std::move(work.run), std::move(places));
  (*node)->type = work.type;
  return cudaSuccess;
}

cudaError_t replace_work(cudaGraphNode_t node, node_work work) {
  if (!node || work.error != cudaSuccess) return failure(node ? work.error : cudaErrorInvalidValue);
  node->run = std::move(work.run);
  return cudaSuccess;
}

cudaGraphNode_t copy_in(cudaGraphExec_t runnable, cudaGraphNode_t node) {
  return runnable && node && node->place < runnable->graph->nodes.size()
             ? runnable->graph->nodes[node->place].get()
             : nullptr;
}

template <class Predicate>
cudaError_t list_nodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count, Predicate is_wanted) {
  if (!graph || !count) return failure(cudaErrorInvalidValue);
  std::size_t found = 0;
  if (nodes) std::fill_n(nodes, *count, nullptr);
  for (const auto& node : graph->nodes) {
    if (!is_wanted(*node) || (nodes && found == *count)) continue;
    if (nodes) nodes[found] = node.get();
    ++found;
  }
  return answer(count, found);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `Parameters` is a type.
#define KIND_OF_NODE(Kind, Parameters)                                                                     \
  EXPORTED cudaError_t cudaGraphAdd##Kind##Node(cudaGraphNode_t* node, cudaGraph_t graph, node_list after, \
                                                std::size_t count, Parameters given) {                     \
    return given ? add_node(node, graph, after, count, work_of(given)) : failure(cudaErrorInvalidValue);   \
  }                                                                                                        \
  EXPORTED cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node, Parameters given) {            \
    return given ? replace_work(node, work_of(given)) : failure(cudaErrorInvalidValue);                    \
  }                                                                                                        \
  EXPORTED cudaError_t cudaGraphExec##Kind##NodeSetParams(cudaGraphExec_t runnable, cudaGraphNode_t node,  \
                                                          Parameters given) {                              \
    return cudaGraph##Kind##NodeSetParams(copy_in(runnable, node), given);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

KIND_OF_NODE(Kernel, const toolkit::cudaKernelNodeParams*)
KIND_OF_NODE(Memcpy, const toolkit::cudaMemcpy3DParms*)
KIND_OF_NODE(Memset, const toolkit::cudaMemsetParams*)
KIND_OF_NODE(Host, const toolkit::cudaHostNodeParams*)
KIND_OF_NODE(ChildGraph, cudaGraph_t)

EXPORTED cudaError_t cudaGraphCreate(cudaGraph_t* graph) {
  return graph ? answer(graph, new CUgraph_st) : failure(cudaErrorInvalidValue);
}

EXPORTED cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                           std::size_t count) {
  return add_node(node, graph, after, count, {toolkit::cudaGraphNodeTypeEmpty, do_nothing});
}

EXPORTED cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                              std::size_t count, void* to, const void* from,
                                              std::size_t bytes, cudaMemcpyKind kind) {
  return add_node(node, graph, after, count, copy_work({{to}, {from}, {bytes}, kind}));
}

EXPORTED cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                                    std::size_t count, const void* symbol, const void* from,
                                                    std::size_t bytes, std::size_t offset,
                                                    cudaMemcpyKind kind) {
  return cudaGraphAddMemcpyNode1D(node, graph, after, count, within_symbol(symbol, offset, bytes), from,
                                  bytes, kind);
}

EXPORTED cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                                      node_list after, std::size_t count, void* to,
                                                      const void* symbol, std::size_t bytes,
                                                      std::size_t offset, cudaMemcpyKind kind) {
  return cudaGraphAddMemcpyNode1D(node, graph, after, count, to, within_symbol(symbol, offset, bytes), bytes,
                                  kind);
}

EXPORTED cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t runnable, cudaGraphNode_t node,
                                                        void* to, const void* from, std::size_t bytes,
                                                        cudaMemcpyKind kind) {
  return replace_work(copy_in(runnable, node), copy_work({{to}, {from}, {bytes}, kind}));
}

EXPORTED cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                                 std::size_t count, cudaEvent_t event) {
  return add_node(node, graph, after, count,
                  {toolkit::cudaGraphNodeTypeEventRecord, event ? record_of(event) : action{}});
}

EXPORTED cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                               std::size_t count, cudaEvent_t event) {
  return add_node(node, graph, after, count,
                  {toolkit::cudaGraphNodeTypeWaitEvent, event ? wait_for(event) : action{}});
}

EXPORTED cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                              std::size_t count, toolkit::cudaMemAllocNodeParams* given) {
  const auto lock = lock_device();
  return add_node(node, graph, after, count, allocation_work(*given));
}

EXPORTED cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                             std::size_t count) {
  return add_node(node, graph, after, count, {toolkit::cudaGraphNodeTypeMemFree, do_nothing});
}

// CUDA 13 gave these two the data of each edge, which only allow an overlap.
#if UPSWEEP_TOOLKIT_MAJOR >= 13
#define EDGE_DATA const void*,
#else
#define EDGE_DATA
#endif

EXPORTED cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, node_list from, node_list to,
                                              EDGE_DATA std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!graph || !holds(graph, from[i]) || !holds(graph, to[i])) return failure(cudaErrorInvalidValue);
    to[i]->after.push_back(from[i]->place);
  }
  return cudaSuccess;
}

#if UPSWEEP_TOOLKIT_MAJOR * 100 + UPSWEEP_TOOLKIT_MINOR >= 1202
EXPORTED cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, node_list after,
                                      EDGE_DATA std::size_t count, toolkit::cudaGraphNodeParams* given) {
  const auto lock = lock_device();
  const auto add = [&](node_work work) { return add_node(node, graph, after, count, std::move(work)); };
  switch (given->type) {
    case toolkit::cudaGraphNodeTypeKernel:
      return add(kernel_work(given->kernel));
    case toolkit::cudaGraphNodeTypeMemcpy:
      return add(work_of(&given->memcpy.copyParams));
    case toolkit::cudaGraphNodeTypeMemset:
      return add(fill_work(given->memset));
    case toolkit::cudaGraphNodeTypeHost:
      return add({given->type, call_of(given->host.fn, given->host.userData)});
    case toolkit::cudaGraphNodeTypeGraph:
      return add(work_of(given->graph.graph));
    case toolkit::cudaGraphNodeTypeEventRecord:
      return add({given->type, record_of(given->eventRecord.event)});
    case toolkit::cudaGraphNodeTypeWaitEvent:
      return add({given->type, wait_for(given->eventWait.event)});
    case toolkit::cudaGraphNodeTypeMemAlloc:
      return add(allocation_work(given->alloc));
    case toolkit::cudaGraphNodeTypeEmpty:
    case toolkit::cudaGraphNodeTypeMemFree:
      return add({given->type, do_nothing});
    default:
      refuse("a graph's conditional nodes, or its semaphores");
  }
}
#endif

EXPORTED cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes(graph, nodes, count, [](const CUgraphNode_st&) { return true; });
}

EXPORTED cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes(graph, nodes, count, [](const CUgraphNode_st& node) { return node.after.empty(); });
}

EXPORTED cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, int* type) {
  if (node && !node->type) refuse("cudaGraphNodeGetType of a captured node");
  return node ? answer(type, node->type.value_or(0)) : failure(cudaErrorInvalidValue);
}

EXPORTED cudaError_t cudaGraphExecUpdate(cudaGraphExec_t runnable, cudaGraph_t graph,
                                         toolkit::cudaGraphExecUpdateResultInfo* result) {
  if (!runnable || !graph || !result) return failure(cudaErrorInvalidValue);
  const bool is_alike = std::ranges::equal(runnable->graph->nodes, graph->nodes,
                                           [](const auto& a, const auto& b) { return a->after == b->after; });
  *result = {
      is_alike ? toolkit::cudaGraphExecUpdateSuccess : toolkit::cudaGraphExecUpdateErrorTopologyChanged,
      nullptr, nullptr};
  if (!is_alike) return failure(cudaErrorGraphExecUpdateFailure);
  runnable->graph = std::make_unique<CUgraph_st>(*graph);
  return cudaSuccess;
}

EXPORTED cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                              unsigned long long* id, cudaGraph_t* graph, node_list* tips) {
  if (tips) refuse("cudaStreamGetCaptureInfo with the nodes that a capture has reached");
  return ::cudaStreamGetCaptureInfo(stream, status, id, graph);
}

EXPORTED cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                           void (*function)(cudaStream_t, cudaError_t, void*), void* data) {
  return submit(stream, [=](past& before) {
    host_waits_for(before);
    function(stream, cudaSuccess, data);
    return cudaSuccess;
  });
}

}  // namespace upsweep::sim::cudart
