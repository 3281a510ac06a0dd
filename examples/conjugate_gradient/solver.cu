// Solves A x = b by conjugate gradients, where A is the five-point Laplacian of a square grid:
// sparse, symmetric and positive definite.
//
//   nvcc -O2 -std=c++17 solver.cu -lcublas -lcusparse -o solver
//   ./solver            call by call, reading each scalar back to the host
//   ./solver --graph    as a captured CUDA graph, with the scalars on the GPU
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

// All three libraries call success 0.
#define CHECK(call) check(static_cast<int>(call), #call)

namespace {

constexpr int kSide = 128;
constexpr int kUnknowns = kSide * kSide;
constexpr double kTolerance = 1e-8;  // of |b - A x| / |b|
constexpr int kStepsBetweenChecks = 10;
constexpr int kMostSteps = 2000;

void check(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with status %d\n", call, status);
  std::exit(1);
}

struct Problem {
  std::vector<int> row_starts = {0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> b;

  Problem() {
    for (int row = 0; row < kUnknowns; ++row) {
      const auto add = [&](bool exists, int column, double value) {
        if (!exists) return;
        columns.push_back(column);
        values.push_back(value);
      };
      add(row >= kSide, row - kSide, -1);
      add(row % kSide > 0, row - 1, -1);
      add(true, row, 4);
      add(row % kSide < kSide - 1, row + 1, -1);
      add(row + kSide < kUnknowns, row + kSide, -1);
      row_starts.push_back(static_cast<int>(columns.size()));
      b.push_back(1 + std::sin(row));
    }
  }

  // On the CPU, so that it does not depend on what is being checked.
  double relative_residual(const std::vector<double>& x) const {
    double residual = 0;
    double norm = 0;
    for (int row = 0; row < kUnknowns; ++row) {
      double rest = b[row];
      for (int at = row_starts[row]; at < row_starts[row + 1]; ++at)
        rest -= values[at] * x[columns[at]];
      residual += rest * rest;
      norm += b[row] * b[row];
    }
    return std::sqrt(residual / norm);
  }
};

template <class T>
T* upload(const std::vector<T>& host) {
  T* device = nullptr;
  CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
  CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

// It lives on the host or on the GPU, and cuBLAS's pointer mode says which.
struct Scalars {
  double one = 1;
  double rr = 0;  // r . r
  double next_rr = 0;
  double pq = 0;  // p . A p
  double alpha = 0;
  double minus_alpha = 0;
  double beta = 0;

  __host__ __device__ void find_step_length() {
    alpha = rr / pq;
    minus_alpha = -alpha;
  }
  __host__ __device__ void find_next_direction() {
    beta = next_rr / rr;
    rr = next_rr;
  }
};

__global__ void step_length(Scalars* scalars) { scalars->find_step_length(); }
__global__ void next_direction(Scalars* scalars) { scalars->find_next_direction(); }

class Solver {
 public:
  Solver(const Problem& problem, bool as_graph)
      : as_graph_(as_graph),
        x_(upload(std::vector<double>(kUnknowns))),
        r_(upload(problem.b)),
        p_(upload(problem.b)),
        q_(upload(problem.b)) {
    CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    CHECK(cublasCreate(&blas_));
    CHECK(cublasSetStream(blas_, stream_));
    CHECK(cusparseCreate(&sparse_));
    CHECK(cusparseSetStream(sparse_, stream_));
    describe_matrix(problem);

    for (const double value : problem.b) host_.rr += value * value;
    goal_ = host_.rr * kTolerance * kTolerance;
    if (as_graph) {
      scalars_ = upload(std::vector{host_});
      CHECK(cublasSetPointerMode(blas_, CUBLAS_POINTER_MODE_DEVICE));
    }
    CHECK(cudaDeviceSynchronize());
    step();  // the libraries load their kernels on first use
    if (as_graph) capture();
    CHECK(cudaStreamSynchronize(stream_));
  }

  // Returns the number of steps.
  int solve() {
    int steps = 1;
    for (; steps < kMostSteps && host_.rr > goal_; steps += kStepsBetweenChecks) {
      nvtxRangePushA("ten steps");
      if (as_graph_) {
        CHECK(cudaGraphLaunch(graph_, stream_));
        CHECK(cudaMemcpyAsync(&host_.rr, &scalars_->rr, sizeof host_.rr, cudaMemcpyDeviceToHost,
                              stream_));
      } else {
        for (int i = 0; i < kStepsBetweenChecks; ++i) step();
      }
      CHECK(cudaStreamSynchronize(stream_));
      nvtxRangePop();
    }
    return steps;
  }

  std::vector<double> solution() const {
    std::vector<double> x(kUnknowns);
    CHECK(cudaMemcpy(x.data(), x_, kUnknowns * sizeof(double), cudaMemcpyDeviceToHost));
    return x;
  }

 private:
  static constexpr double kOne = 1;
  static constexpr double kZero = 0;

  void describe_matrix(const Problem& problem) {
    CHECK(cusparseCreateCsr(&a_, kUnknowns, kUnknowns, static_cast<int64_t>(problem.values.size()),
                            upload(problem.row_starts), upload(problem.columns),
                            upload(problem.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&p_vector_, kUnknowns, p_, CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&q_vector_, kUnknowns, q_, CUDA_R_64F));
    size_t bytes = 0;
    CHECK(cusparseSpMV_bufferSize(sparse_, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, a_, p_vector_,
                                  &kZero, q_vector_, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT,
                                  &bytes));
    CHECK(cudaMalloc(&workspace_, bytes));
  }

  // With the scalars on the host, each dot product waits for the GPU and copies its result back.
  void step() {
    CHECK(cusparseSpMV(sparse_, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, a_, p_vector_, &kZero,
                       q_vector_, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, workspace_));
    CHECK(cublasDdot(blas_, kUnknowns, p_, 1, q_, 1, &scalars_->pq));
    if (as_graph_) {
      step_length<<<1, 1, 0, stream_>>>(scalars_);
    } else {
      host_.find_step_length();
    }
    CHECK(cublasDaxpy(blas_, kUnknowns, &scalars_->alpha, p_, 1, x_, 1));
    CHECK(cublasDaxpy(blas_, kUnknowns, &scalars_->minus_alpha, q_, 1, r_, 1));
    CHECK(cublasDdot(blas_, kUnknowns, r_, 1, r_, 1, &scalars_->next_rr));
    if (as_graph_) {
      next_direction<<<1, 1, 0, stream_>>>(scalars_);
    } else {
      host_.find_next_direction();
    }
    CHECK(cublasDscal(blas_, kUnknowns, &scalars_->beta, p_, 1));
    CHECK(cublasDaxpy(blas_, kUnknowns, &scalars_->one, r_, 1, p_, 1));
  }

  void capture() {
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kStepsBetweenChecks; ++i) step();
    CHECK(cudaStreamEndCapture(stream_, &graph));
    CHECK(cudaGraphInstantiate(&graph_, graph, 0));
    CHECK(cudaGraphUpload(graph_, stream_));
  }

  bool as_graph_;
  double* x_;
  double* r_;  // the residual
  double* p_;  // the search direction
  double* q_;  // A p
  Scalars host_;
  Scalars* scalars_ = &host_;
  double goal_ = 0;
  cudaStream_t stream_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusparseHandle_t sparse_ = nullptr;
  cusparseSpMatDescr_t a_ = nullptr;
  cusparseDnVecDescr_t p_vector_ = nullptr;
  cusparseDnVecDescr_t q_vector_ = nullptr;
  void* workspace_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  const bool as_graph = argc == 2 && std::string_view(argv[1]) == "--graph";
  if (argc > 1 && !as_graph) {
    std::fputs("usage: solver [--graph]\n", stderr);
    return 2;
  }
  const Problem problem;
  Solver solver(problem, as_graph);
  const auto start = std::chrono::steady_clock::now();
  nvtxRangePushA("solve");
  const int steps = solver.solve();
  nvtxRangePop();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  const double residual = problem.relative_residual(solver.solution());
  std::printf("%d steps in %.1f ms, relative residual %.1e\n", steps, time.count(), residual);
  return residual < 2 * kTolerance ? 0 : 1;
}
