// streams NAME [mended]: races between streams, graphs and the host. Comments mark the lines of the two
// sides.
#include <cstdio>
#include <map>
#include <string>

constexpr int n = 2048;
constexpr std::size_t bytes = n * sizeof(int);

__global__ void fill(int* out, int first, int step) {
  for (int i = first + step * threadIdx.x; i < n; i += step * blockDim.x) out[i] = i;
}
__global__ void pass_on(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void count(int* total) { atomicAdd(total, 1); }

bool mended;
int *a, *b, *pinned, *managed;
cudaStream_t first, second;
cudaEvent_t event;

void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

void default_stream_beside_another() {
  cudaStream_t stream{};
  cudaStreamCreateWithFlags(&stream, mended ? cudaStreamDefault : cudaStreamNonBlocking);
  fill<<<1, 32, 0, stream>>>(a, 0, 1);  // before default_stream_beside_another
  pass_on<<<1, 32>>>(a, b);             // default_stream_beside_another
}

void event_recorded_too_early() {
  if (!mended) follow(second, first);
  fill<<<1, 32, 0, first>>>(a, 0, 1);  // before event_recorded_too_early
  if (mended) follow(second, first);
  cudaMemcpyAsync(pinned, a, bytes, cudaMemcpyDeviceToHost, second);  // event_recorded_too_early
}

void input_overwritten() {
  pass_on<<<1, 32, 0, first>>>(a, b);  // before input_overwritten
  if (mended) cudaStreamSynchronize(first);
  cudaMemsetAsync(a, 1, bytes, second);  // input_overwritten
}

void strides_that_meet() {
  fill<<<1, 32, 0, first>>>(a, 0, 2);                // before strides_that_meet
  fill<<<1, 32, 0, second>>>(a, 1, mended ? 2 : 3);  // strides_that_meet
}

void atomics_beside_a_plain_read() {
  count<<<1, 32, 0, first>>>(a);  // before atomics_beside_a_plain_read
  count<<<1, 32, 0, second>>>(a);
  if (!mended) pass_on<<<1, 32, 0, second>>>(a, b);  // atomics_beside_a_plain_read
}

void freed_on_another_stream() {
  int* brief = nullptr;
  cudaMallocAsync(&brief, bytes, first);
  fill<<<1, 32, 0, first>>>(brief, 0, 1);         // before freed_on_another_stream
  cudaFreeAsync(brief, mended ? first : second);  // freed_on_another_stream
}

void branches_of_a_graph() {
  cudaGraph_t graph{};
  cudaGraphExec_t runnable{};
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  if (!mended) follow(second, first);
  fill<<<1, 32, 0, first>>>(a, 0, 1);  // before branches_of_a_graph
  if (mended) follow(second, first);
  pass_on<<<1, 32, 0, second>>>(a, b);  // branches_of_a_graph
  follow(first, second);
  cudaStreamEndCapture(first, &graph);
  cudaGraphInstantiate(&runnable, graph);
  for (cudaStream_t stream : {first, second}) cudaGraphLaunch(runnable, stream);
}

void pinned_read_too_early() {
  cudaMemcpyAsync(pinned, a, bytes, cudaMemcpyDeviceToHost, first);  // before pinned_read_too_early
  cudaEventRecord(event, first);
  mended ? cudaEventSynchronize(event) : cudaStreamSynchronize(second);
  std::printf("%d\n", pinned[n - 1]);  // pinned_read_too_early
}

// The host may read a source, and write beside it.
void pinned_source_reused() {
  cudaMemcpyAsync(a, pinned, 40, cudaMemcpyHostToDevice, first);  // before pinned_source_reused
  pinned[mended ? 10 : 9] = pinned[0] + 1;                        // pinned_source_reused
}

void managed_read_too_early() {
  fill<<<1, 32>>>(managed, 0, 1);  // before managed_read_too_early
  if (mended) cudaDeviceSynchronize();
  std::printf("%d\n", managed[5]);  // managed_read_too_early
}

int main(int count, char** arguments) {
  mended = count > 2;
  for (int** array : {&a, &b}) cudaMalloc(array, bytes);
  cudaMemset(a, 0, bytes);
  cudaMallocHost(&pinned, bytes);
  pinned[0] = 0;
  cudaMallocManaged(&managed, bytes);
  for (cudaStream_t* stream : {&first, &second}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaDeviceSynchronize();
#define CASE(name) \
  {                \
    #name, name    \
  }
  const std::map<std::string, void (*)()> cases = {CASE(default_stream_beside_another),
                                                   CASE(event_recorded_too_early),
                                                   CASE(input_overwritten),
                                                   CASE(strides_that_meet),
                                                   CASE(atomics_beside_a_plain_read),
                                                   CASE(freed_on_another_stream),
                                                   CASE(branches_of_a_graph),
                                                   CASE(pinned_read_too_early),
                                                   CASE(pinned_source_reused),
                                                   CASE(managed_read_too_early)};
  const auto chosen = cases.find(count > 1 ? arguments[1] : "");
  if (chosen == cases.end()) return 2;
  chosen->second();
  return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
