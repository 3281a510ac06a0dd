#include "analysis/findings/fixes.h"

#include <algorithm>
#include <string_view>

namespace warptrace {
namespace {

// An empty text leaves it to the more general one: `compiled` to `pytorch`, and all to `any`.
struct Wordings {
  Remedy remedy;
  std::string_view any;
  std::string_view pytorch;
  std::string_view compiled;
  std::string_view jax;
  std::string_view cupy;
};

constexpr Wordings kWordings[] = {
    {.remedy = Remedy::kWaitLess,
     .any = "Wait once at the end, and order streams with events.",
     .pytorch = "Remove torch.cuda.synchronize() from the loop. To time a part, use "
                "torch.cuda.Event and read it later.",
     .jax = "Call block_until_ready() once at the end.",
     .cupy = "Remove synchronize() from the loop. To time a part, use cupy.cuda.Event."},
    {.remedy = Remedy::kPinUploads,
     .any = "Use pinned memory (cudaMallocHost) and cudaMemcpyAsync.",
     .pytorch = "Give the DataLoader pin_memory=True, or keep the tensors pinned, and upload with "
                ".to(device, non_blocking=True).",
     .jax = "Call jax.device_put on the next batch before this step's result is needed.",
     .cupy = "Keep the host's arrays in cupyx.empty_pinned, and upload with array.set."},
    {.remedy = Remedy::kPinDownloads,
     .any = "Use pinned memory (cudaMallocHost) and cudaMemcpyAsync.",
     .pytorch = "In place of .cpu(), copy into a tensor made with pin_memory=True: "
                "buffer.copy_(result, non_blocking=True).",
     .jax = "Call copy_to_host_async() on the result, and read it a step later.",
     .cupy = "Download into an array from cupyx.empty_pinned, with array.get(out=...)."},
    {.remedy = Remedy::kOverlapCopies,
     .any =
         "Copy on a second stream into alternating buffers, so that the next chunk travels while "
         "this one is worked on.",
     .pytorch =
         "Upload the next batch under a second torch.cuda.Stream while this one is worked on.",
     .cupy = "Upload the next array on a second cupy.cuda.Stream while this one is worked on."},
    {.remedy = Remedy::kKeepValuesOnGpu,
     .any =
         "Keep such values on the GPU (cuBLAS has a device pointer mode), or read them less often.",
     .pytorch = "Keep such values on the GPU, or read them less often and all at once. .item(), "
                ".cpu(), printing a tensor, and an if or a mask on one each wait for the GPU.",
     .jax = "Keep such values as JAX arrays, and fetch them every so many steps with "
            "jax.device_get. float(), printing and an if each wait for the GPU.",
     .cupy = "Keep such values as CuPy arrays, or read them less often. float(), .get() and an if "
             "each wait for the GPU."},
    {.remedy = Remedy::kGatherUploads,
     .any = "Gather them into one copy, or pass the values as kernel arguments.",
     .pytorch =
         "Make such tensors once, or directly on the GPU (device=...), or upload them as one.",
     .jax = "Move the code that uses Python numbers or NumPy arrays inside jax.jit.",
     .cupy = "Make such arrays once, or upload them as one."},
    {.remedy = Remedy::kKeepDataOnGpu,
     .any = "Leave the data on the GPU, and do the host's part in a kernel.",
     .pytorch = "Leave the tensor on the GPU, and do the part between .cpu() and .cuda() with "
                "PyTorch's own operators.",
     .jax = "Leave the array on the GPU, and do that part with jax.numpy instead of NumPy.",
     .cupy = "Leave the array on the GPU, and do the part between .get() and asarray with CuPy."},
    {.remedy = Remedy::kUseGraphs,
     .any = "Capture them once and replay them as a CUDA graph, or fuse them.",
     .pytorch = "Use torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, which need fixed "
                "shapes (for Transformers' generate, cache_implementation=\"static\"), or a larger "
                "batch.",
     .compiled = "Give torch.compile mode=\"reduce-overhead\", and remove graph breaks "
                 "(TORCH_LOGS=graph_breaks lists them), or use a larger batch.",
     .jax =
         "Put more work into each call of jax.jit: the whole step, or several with jax.lax.scan.",
     .cupy = "Fuse them with cupy.fuse or an ElementwiseKernel, or capture them as a graph with "
             "Stream.begin_capture."},
    {.remedy = Remedy::kGraphTheRest,
     .any = "Move those into the graph too, or give each step more work.",
     .pytorch =
         "Move the code around the graphed part, such as the optimizer or the sampling, into "
         "it too, or use a larger batch.",
     .jax =
         "Put more work into each call of jax.jit: the whole step, or several with jax.lax.scan."},
    {.remedy = Remedy::kOverlapHostWork,
     .any = "Profile the CPU there, and move that work (loading data, logging) to another thread.",
     .pytorch = "Profile the CPU there. If it loads data, give the DataLoader more num_workers; do "
                "other work (logging, gc.collect) less often.",
     .jax = "Profile the CPU there. If it loads data, prepare the next batch in another thread; do "
            "other work less often."},
    {.remedy = Remedy::kProfileStartUp,
     .any = "Profile the CPU there: it may be reading data or setting up.",
     .pytorch = "Profile the CPU there: it may be importing, building the model or reading data."},
    {.remedy = Remedy::kPrepareOnce,
     .any = "It happens once. If that matters, keep its result between runs, or do it on the GPU."},
    {.remedy = Remedy::kSpeedUpHostCode,
     .any = "Do that work on the GPU, less often, or ahead of time in another process.",
     .pytorch = "Do that work on the GPU or less often. If it prepares the inputs, move it into a "
                "Dataset, and give its DataLoader num_workers."},
    {.remedy = Remedy::kSpeedUpBackwardCode,
     .any = "Look for a hook or a custom backward function there that works on the CPU."},
    {.remedy = Remedy::kFuseOptimizer,
     .any = "Give the optimizer fused=True, which does less for each parameter, or use a larger "
            "batch."},
    {.remedy = Remedy::kRunCommandsLess,
     .any = "Run it less often, or start it with Popen and collect its output later."},
    {.remedy = Remedy::kAddWorkers,
     .any = "Prepare the next batches in other processes.",
     .pytorch = "Give the DataLoader num_workers=8, or as many as you have cores to spare (in "
                "Transformers, dataloader_num_workers)."},
    {.remedy = Remedy::kSpeedUpWorkers,
     .any = "Raise the DataLoader's num_workers if you have cores to spare, or make the loading "
            "cheaper: do its work once beforehand, or on the GPU."},
    {.remedy = Remedy::kPassBatchesFaster,
     .any = "If it happens as an epoch begins, set persistent_workers=True. Otherwise raise "
            "prefetch_factor, and let a batch be a few large tensors, which travel fastest."},
    {.remedy = Remedy::kKeepWorkers,
     .any = "Give the DataLoader persistent_workers=True, and make it once, outside the loop."},
    {.remedy = Remedy::kSaveCheckpointsLess,
     .any = "Save less often, or let another thread write the file.",
     .pytorch = "Save less often, or in the background with "
                "torch.distributed.checkpoint.async_save.",
     .jax = "Save less often, or with Orbax's AsyncCheckpointer."},
    {.remedy = Remedy::kLogLess,
     .any = "Log every so many steps, and keep histograms and images for rarer ones."},
    {.remedy = Remedy::kPrefetch,
     .any = "Let another thread read ahead or write behind, or keep the data on a local disk."},
    {.remedy = Remedy::kImportLess,
     .any = "Import only what the run needs, from a local disk with its .pyc files in place."},
    {.remedy = Remedy::kSpeedUpOtherThread,
     .any = "Make what it waits for quicker, or have several results prepared at once, ahead of "
            "time."},
    {.remedy = Remedy::kSleepLess, .any = "Remove the sleep, or wait for the event itself."},
    {.remedy = Remedy::kCollectLess,
     .any = "Remove gc.collect() from the loop, or call it every few hundred steps."},
    {.remedy = Remedy::kFreezeGarbage,
     .any = "Python starts these collections itself. Call gc.freeze() once all is set up, so that "
            "they skip what lasts, or raise gc.set_threshold."},
    {.remedy = Remedy::kFreeTheGil,
     .any = "Move the other thread's work to a process of its own, since only one thread at a time "
            "runs Python."},
    {.remedy = Remedy::kHoldLockLess,
     .any = "Let the other thread do its slow work before it takes the lock."},
    {.remedy = Remedy::kReuseMemory,
     .any =
         "Allocate once and reuse the memory, or use cudaMallocAsync. A plain cudaFree also waits "
         "for the GPU.",
     .pytorch = "Do not call torch.cuda.empty_cache() in the loop. If nothing does, memory is so "
                "short that PyTorch empties its cache itself: set "
                "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
     .jax = "Leave XLA_PYTHON_CLIENT_ALLOCATOR unset, so that JAX keeps its pool.",
     .cupy = "Keep CuPy's memory pool on, and do not call free_all_blocks() in the loop."},
    {.remedy = Remedy::kKeepPool,
     .any = "Allocate once and reuse the memory, or raise the pool's release threshold "
            "(cudaMemPoolAttrReleaseThreshold): by default it gives its memory back at each wait."},
    {.remedy = Remedy::kWarmUp,
     .any = "It happens once: warm up before the part that matters, or set "
            "CUDA_MODULE_LOADING=EAGER to move it to the very start.",
     .pytorch = "It happens once in each process: warm up before the part that matters.",
     .jax = "It happens once in each process: warm up before the part that matters.",
     .cupy = "It happens once in each process: warm up before the part that matters."},
    {.remedy = Remedy::kCacheCompiledCode,
     .any = "If it does compile there, keep the compiled code for the next run.",
     .pytorch = "Libraries such as cuDNN compile some kernels at their first use in each process. "
                "For Triton's, keep its cache between runs (TRITON_CACHE_DIR).",
     .compiled =
         "Keep the compiler's cache between runs (TORCHINDUCTOR_CACHE_DIR), which saves much "
         "of this.",
     .jax = "Set JAX_COMPILATION_CACHE_DIR, so that later runs reuse the compiled code.",
     .cupy = "Keep CuPy's cache between runs (CUPY_CACHE_DIR)."},
    {.remedy = Remedy::kTuneLess,
     .any = "Keep the tuner's choices for the next run.",
     .pytorch = "For short runs, set torch.backends.cudnn.benchmark = False.",
     .compiled = "Keep the compiler's cache between runs (TORCHINDUCTOR_CACHE_DIR).",
     .jax = "Set JAX_COMPILATION_CACHE_DIR, so that later runs reuse the tuner's choices."},
    {.remedy = Remedy::kFixShapes,
     .any = "Compile and load each kernel once, before the loop.",
     .pytorch =
         "A new shape or code path needs new kernels. Pad the inputs to a few sizes, and run "
         "each once before the part that matters.",
     .compiled = "Pad the inputs to a few sizes, or give torch.compile dynamic=True. "
                 "TORCH_LOGS=recompiles says what changed.",
     .jax = "Pad the inputs to a few sizes, and call jax.jit once, outside the loop. "
            "JAX_EXPLAIN_CACHE_MISSES=1 says what changed.",
     .cupy = "Make each kernel once, outside the loop, and pass changing values as arguments."},
    {.remedy = Remedy::kFixShapesForTuner,
     .any = "Pad the inputs to a few sizes, so that each is tuned once.",
     .pytorch = "Each new shape is tuned again. Pad the inputs to one size, or set "
                "torch.backends.cudnn.benchmark = False."},
    {.remedy = Remedy::kSaveInBackground,
     .any = "Save less often, or copy to pinned memory and let another thread write the file.",
     .pytorch = "If that is a checkpoint, save less often, or in the background with "
                "torch.distributed.checkpoint.async_save.",
     .jax = "If that is a checkpoint, save less often, or with Orbax's AsyncCheckpointer."},
    {.remedy = Remedy::kFindHostStall,
     .any = "Find what the host does in those steps (files, logging, a lock), and do it less often "
            "or in another thread.",
     .pytorch =
         "Find what the host does in those steps (files, logging, garbage collection, a lock). If "
         "it waits for a DataLoader, raise num_workers, and set persistent_workers=True."},
    {.remedy = Remedy::kAllocateEarly,
     .any = "Allocate the most that a step needs before the loop, and keep it.",
     .pytorch =
         "The allocator's cache grows, or is emptied. Run the largest batch first, do not call "
         "torch.cuda.empty_cache(), or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
    {.remedy = Remedy::kFindOtherLoad,
     .any = "That call had no work of this program to wait for. Look for other processes that use "
            "the GPU or the CPU's cores."},
    {.remedy = Remedy::kAllowTf32,
     .any = "Call cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH).",
     .pytorch = "Call torch.set_float32_matmul_precision(\"high\") at the start. torch.autocast "
                "with bfloat16 saves more still.",
     .jax = R"(Set jax_default_matmul_precision to "tensorfloat32", and drop precision="highest".)",
     .cupy = "Set CUPY_TF32=1 in the environment."},
    {.remedy = Remedy::kAllowTf32Convolutions,
     .any = "Give the convolutions CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION and cuBLAS "
            "CUBLAS_TF32_TENSOR_OP_MATH, and leave NVIDIA_TF32_OVERRIDE unset.",
     .pytorch = "Set torch.backends.cudnn.allow_tf32 = True, and call "
                "torch.set_float32_matmul_precision(\"high\")."},
    {.remedy = Remedy::kUseHalfPrecision,
     .any = "Keep the factors in FP16 and the sums in FP32 (cublasGemmEx).",
     .pytorch = "Run the forward pass under torch.autocast(\"cuda\", torch.float16), with a "
                "torch.amp.GradScaler for training.",
     .jax = "Cast the factors to float16, with preferred_element_type=jnp.float32.",
     .cupy = "Cast the factors to float16."},
    {.remedy = Remedy::kChannelsLast,
     .any = "Keep the tensors and filters in NHWC (CUDNN_TENSOR_NHWC).",
     .pytorch = "Call .to(memory_format=torch.channels_last) on the model and on its inputs "
                "(channels_last_3d for volumes)."},
    {.remedy = Remedy::kFuseAttention,
     .any = "Use a fused kernel, such as FlashAttention or cuDNN's.",
     .pytorch = "Call torch.nn.functional.scaled_dot_product_attention on 4-dimensional tensors. "
                "In Transformers, pass attn_implementation=\"sdpa\"; to nn.MultiheadAttention, "
                "need_weights=False."},
    {.remedy = Remedy::kFuseElementwise,
     .any = "Do each chain's arithmetic in one kernel.",
     .pytorch = "Put those lines into a function under torch.compile, or use a built-in operator "
                "that does the same, such as gelu or rms_norm.",
     .compiled = "Move those lines into the compiled code. TORCH_LOGS=graph_breaks says what keeps "
                 "lines out of it.",
     .jax = "Put those lines into a function under jax.jit.",
     .cupy = "Put those lines into a function under cupy.fuse, or into an ElementwiseKernel."},
    {.remedy = Remedy::kCompileModel,
     .any = "They are a library's, so compile its model: model = torch.compile(model)."},
    {.remedy = Remedy::kHostHang,
     .any = "Unless it was only waiting for input, look at its threads' stacks while it hangs "
            "(gdb -p PID) for a lock or a read that never returns.",
     .pytorch = "Unless it was only waiting for input, look at its threads' stacks while it hangs "
                "(py-spy dump --pid PID) for a lock or a read that never returns."},
    {.remedy = Remedy::kHostHangAtLine,
     .any = "Find what should have let that line go on. Threads that wait for each other's locks "
            "must take them in one order."},
    {.remedy = Remedy::kHostHangWithThreads,
     .any = "Unless it was only waiting for input, look among this snapshot's threads for a lock "
            "or a read that never returns. A build with -g gives their lines."},
    {.remedy = Remedy::kHostStillRuns,
     .any = "Its main thread is running, so this may be long work on the host and no hang. Another "
            "snapshot shows whether it moves on."},
    {.remedy = Remedy::kOutOfMemory,
     .any = "Free what is no longer needed, or work in smaller pieces. nvidia-smi shows whether "
            "another process holds memory.",
     .pytorch =
         "If memory grew from step to step, something keeps tensors or their graphs: "
         "evaluate under torch.no_grad(), and detach what you store. Otherwise use a smaller "
         "batch.",
     .jax = "Use a smaller batch or jax.checkpoint. If the GPU is shared, set "
            "XLA_PYTHON_CLIENT_PREALLOCATE=false."},
    {.remedy = Remedy::kKeepLess,
     .any = "Free that memory when the step is done with it, or allocate it once, before the loop.",
     .pytorch = "Find the list, dict or running sum that keeps these tensors. Store .item() for a "
                "number and .detach().cpu() for a tensor, or keep only the latest.",
     .jax = "Find the list or dict that keeps arrays, and store jax.device_get of them instead.",
     .cupy = "Find the list or dict that keeps arrays, and store .get() of them instead. If sizes "
             "keep changing, call free_all_blocks() now and then."},
    {.remedy = Remedy::kJoinOnce,
     .any = "Move finished results to the host, or stop the buffer's growth.",
     .pytorch = "Collect the pieces in a list, each with .cpu(), and call torch.cat once at the "
                "end (in Transformers' Trainer, set eval_accumulation_steps)."},
    {.remedy = Remedy::kFreeMemory,
     .any = "This is not the memory of PyTorch's tensors on the GPU. Find what keeps the objects "
            "that the line makes, or what fails to free them."},
    {.remedy = Remedy::kExpandSegments,
     .any = "Give unused memory back with cudaMemPoolTrimTo, or allocate long-lived buffers first.",
     .pytorch = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True in the environment."},
    {.remedy = Remedy::kFreeBeforeGrowing,
     .any = "Segments are expandable already. Allocate long-lived tensors first and together, and "
            "keep the work on few streams, since each has a cache of its own."},
    {.remedy = Remedy::kShareGraphPools,
     .any = "Capture fewer graphs, or let them share one pool: torch.cuda.graph(g, pool=...)."},
    {.remedy = Remedy::kShrinkActivations,
     .any = "Use a smaller batch and accumulate gradients, or torch.utils.checkpoint. If no "
            "backward pass follows, use torch.no_grad()."},
    {.remedy = Remedy::kNeedLessAtOnce,
     .any = "Work in smaller pieces, and free each buffer as soon as it is no longer needed.",
     .pytorch = "Use a smaller batch, or del large tensors sooner. If the weights themselves are "
                "too large, lower their precision or shard them."},
    {.remedy = Remedy::kUseLessMemory,
     .any =
         "Memory is nearly full, so use a little less, or keep the sizes the same in each step."},
    {.remedy = Remedy::kUseFewerStreams,
     .any = "A cached block serves only the stream that it was made on, so keep the large tensors "
            "on one."},
};

}  // namespace

std::string fix_for(Remedy remedy, const ProgramTraits& program) {
  const Wordings& texts = *std::ranges::find(kWordings, remedy, &Wordings::remedy);
  std::string_view own;
  if (program.framework == Framework::kJax) own = texts.jax;
  if (program.framework == Framework::kCuPy) own = texts.cupy;
  if (program.framework == Framework::kPyTorch)
    own = program.uses_torch_compile && !texts.compiled.empty() ? texts.compiled : texts.pytorch;
  return std::string(own.empty() ? texts.any : own);
}

}  // namespace warptrace
