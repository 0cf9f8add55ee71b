#include "host/graphs.hpp"

#include <upsweep_sim/runtime_api.hpp>

#include <queue>
#include <utility>

#include "host/host_state.hpp"
#include "host/streams.hpp"

using namespace upsweep::sim::detail;

// The user's own references are counted, and together hold one share of `life`.
struct CUuserObject_st {
  unsigned references;
  std::shared_ptr<CUuserObject_st> user;
  std::weak_ptr<CUuserObject_st> life;
};

CUgraph_st::CUgraph_st(const CUgraph_st& other) : objects(other.objects) {
  for (const auto& node : other.nodes) nodes.push_back(std::make_unique<CUgraphNode_st>(*node));
}

cudaGraphNode_t CUgraph_st::add(action run, std::vector<std::size_t> after) {
  return nodes.emplace_back(new CUgraphNode_st{std::move(run), std::move(after), nodes.size(), {}}).get();
}

// Of the nodes that are ready, the first that was added.
std::vector<std::size_t> CUgraph_st::in_order() const {
  std::vector<std::size_t> order;
  std::vector<std::size_t> missing;
  std::vector<std::vector<std::size_t>> followers(nodes.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (const auto& node : nodes) {
    missing.push_back(node->after.size());
    for (const std::size_t earlier : node->after) followers[earlier].push_back(node->place);
    if (node->after.empty()) ready.push(node->place);
  }
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t later : followers[order.back()]) {
      if (--missing[later] == 0) ready.push(later);
    }
  }
  return order;
}

cudaError_t CUgraph_st::run(past& before) const {
  std::vector<past> done(nodes.size(), before);
  for (const std::size_t place : in_order()) {
    for (const std::size_t earlier : nodes[place]->after) done[place].join(done[earlier]);
    if (const cudaError_t error = nodes[place]->run(done[place])) return error;
    before.join(done[place]);
  }
  return cudaSuccess;
}

action CUgraph_st::as_action() const {
  return [copy = std::make_shared<CUgraph_st>(*this)](past& before) { return copy->run(before); };
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long /*flags*/) {
  if (!runnable || !graph || graph->in_order().size() < graph->nodes.size())
    return failure(cudaErrorInvalidValue);
  *runnable = new CUgraphExec_st{std::make_unique<CUgraph_st>(*graph), {}};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  if (!runnable) return failure(cudaErrorInvalidValue);
  if (is_capturing(stream)) return submit(stream, runnable->graph->as_action());
  return submit(stream, [&](past& before) {
    before.join(runnable->done);
    const cudaError_t error = runnable->graph->run(before);
    runnable->done = before;
    return error;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  if (!clone || !graph) return failure(cudaErrorInvalidValue);
  *clone = new CUgraph_st(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) { return destroy(runnable); }

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                 unsigned references, unsigned /*flags*/) {
  if (!object || !destroy || references == 0) return failure(cudaErrorInvalidValue);
  const std::shared_ptr<CUuserObject_st> made(new CUuserObject_st, [=](CUuserObject_st* ended) {
    destroy(data);
    delete ended;
  });
  *made = {references, made, made};
  *object = made.get();
  return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  const auto lock = lock_device();
  if (!object || count > object->references) return failure(cudaErrorInvalidValue);
  object->references -= count;
  if (object->references == 0) std::exchange(object->user, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  if (!graph || !object) return failure(cudaErrorInvalidValue);
  const auto lock = lock_device();
  graph->objects.push_back(object->life.lock());
  return cudaUserObjectRelease(object, flags == cudaGraphUserObjectMove ? count : 0);
}
