// Read twice: RT(Malloc) is hipMalloc, and then cudaMalloc. Calls that no rule looks into take any arguments.

typedef enum RT(Error) {
    RT(Success), RT(ErrorInvalidValue), RT(ErrorMemoryAllocation), RT(ErrorOutOfMemory), RT(ErrorNotReady),
    RT(ErrorNotSupported), RT(ErrorNoDevice), RT(ErrorInvalidDevice), RT(ErrorUnknown), RT(ErrorAssert),
    RT(ErrorPeerAccessAlreadyEnabled), RT(ErrorInsufficientDriver), RT(ErrorLaunchFailure),
    RT(ErrorNotInitialized), RT(ErrorInvalidConfiguration), RT(ErrorInvalidDevicePointer)
} RT(Error_t);
enum RT(MemcpyKind) {
    RT(MemcpyHostToHost), RT(MemcpyHostToDevice), RT(MemcpyDeviceToHost), RT(MemcpyDeviceToDevice),
    RT(MemcpyDefault)
};
enum {
    RT(HostAllocDefault), RT(HostAllocPortable), RT(HostAllocMapped), RT(HostAllocWriteCombined),
    RT(HostRegisterDefault), RT(HostRegisterPortable), RT(HostRegisterMapped), RT(MemAttachGlobal),
    RT(MemAttachHost), RT(MemAttachSingle), RT(StreamNonBlocking), RT(EventDefault),
    RT(EventBlockingSync), RT(EventDisableTiming), RT(DeviceMapHost), RT(DeviceScheduleBlockingSync),
    RT(CpuDeviceId), RT(ComputeModeDefault), RT(ComputeModeProhibited), RT(FuncCachePreferNone),
    RT(FuncCachePreferShared), RT(FuncCachePreferL1), RT(FuncAttributeMaxDynamicSharedMemorySize),
    RT(FuncAttributePreferredSharedMemoryCarveout), RT(LimitMallocHeapSize), RT(LimitStackSize),
    RT(LimitPrintfFifoSize), RT(MemAdviseSetReadMostly), RT(MemAdviseSetPreferredLocation),
    RT(MemAdviseSetAccessedBy), RT(StreamCaptureModeGlobal)
};
typedef struct RT(EventRecord_) *RT(Event_t);
typedef struct RT(Array) *RT(Array_t);
typedef struct RT(Graph_) *RT(Graph_t), *RT(GraphExec_t), *RT(GraphNode_t);
extern RT(Stream_t) RT(StreamPerThread);

struct RT(DeviceProp) {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerMultiprocessor, sharedMemPerBlockOptin,
        totalConstMem, memPitch, textureAlignment, maxSharedMemoryPerMultiProcessor;
    int major, minor, warpSize, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsDim[3],
        maxGridSize[3], clockRate, memoryClockRate, memoryBusWidth, multiProcessorCount, l2CacheSize,
        maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, computeMode, concurrentKernels, integrated,
        canMapHostMemory, managedMemory, concurrentManagedAccess, pageableMemoryAccess, unifiedAddressing,
        cooperativeLaunch, asyncEngineCount, deviceOverlap, ECCEnabled, kernelExecTimeoutEnabled, pciBusID,
        pciDeviceID, pciDomainID, isMultiGpuBoard, isLargeBar, gcnArch;
};
struct RT(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

#define CLFIXER_ALLOCATOR(name, ...)                                                                         \
    CLFIXER_BOTH RT(Error_t) RT(name)(void **, __VA_ARGS__);                                                 \
    template <class T> CLFIXER_BOTH RT(Error_t) RT(name)(T **, __VA_ARGS__);
CLFIXER_ALLOCATOR(Malloc, size_t)
CLFIXER_ALLOCATOR(MallocAsync, size_t, RT(Stream_t))
CLFIXER_ALLOCATOR(MallocManaged, size_t, unsigned = 1)
CLFIXER_ALLOCATOR(MallocHost, size_t, unsigned = 0)
CLFIXER_ALLOCATOR(HostAlloc, size_t, unsigned)
CLFIXER_ALLOCATOR(MallocPitch, size_t *, size_t, size_t)
CLFIXER_ALLOCATOR(HostGetDevicePointer, void *, unsigned)

CLFIXER_BOTH const char *RT(GetErrorString)(RT(Error_t)), *RT(GetErrorName)(RT(Error_t));
CLFIXER_BOTH RT(Error_t) RT(Free)(void *), RT(FreeHost)(void *), RT(FreeAsync)(void *, RT(Stream_t)),
    RT(Memcpy)(void *, const void *, size_t, RT(MemcpyKind)),
    RT(MemcpyAsync)(void *, const void *, size_t, RT(MemcpyKind), RT(Stream_t) = 0),
    RT(Memset)(void *, int, size_t), RT(MemsetAsync)(void *, int, size_t, RT(Stream_t) = 0),
    RT(GetLastError)(), RT(PeekAtLastError)(), RT(DeviceSynchronize)(), RT(DeviceReset)(),
    RT(ThreadSynchronize)(), RT(ThreadExit)();
template <class T> RT(Error_t)
RT(MemcpyToSymbol)(const T &, const void *, size_t, size_t = 0, RT(MemcpyKind) = RT(MemcpyHostToDevice));
template <class T> RT(Error_t)
RT(MemcpyFromSymbol)(void *, const T &, size_t, size_t = 0, RT(MemcpyKind) = RT(MemcpyDeviceToHost));

#define CLFIXER_CALL(name) template <class... Arguments> CLFIXER_BOTH RT(Error_t) RT(name)(Arguments...);
CLFIXER_FOUR(CLFIXER_CALL, SetDevice, GetDevice, GetDeviceCount, GetDeviceProperties)
CLFIXER_FOUR(CLFIXER_CALL, SetDeviceFlags, DeviceGetAttribute, DeviceSetLimit, DeviceGetLimit)
CLFIXER_FOUR(CLFIXER_CALL, DeviceCanAccessPeer, DeviceEnablePeerAccess, DeviceDisablePeerAccess, MemGetInfo)
CLFIXER_FOUR(CLFIXER_CALL, DriverGetVersion, RuntimeGetVersion, DeviceSetCacheConfig, GetSymbolAddress)
CLFIXER_FOUR(CLFIXER_CALL, StreamCreate, StreamCreateWithFlags, StreamCreateWithPriority, StreamDestroy)
CLFIXER_FOUR(CLFIXER_CALL, StreamSynchronize, StreamWaitEvent, StreamQuery, StreamAddCallback)
CLFIXER_FOUR(CLFIXER_CALL, EventCreate, EventCreateWithFlags, EventDestroy, EventRecord)
CLFIXER_FOUR(CLFIXER_CALL, EventSynchronize, EventElapsedTime, EventQuery, LaunchHostFunc)
CLFIXER_FOUR(CLFIXER_CALL, Memcpy2D, Memcpy2DAsync, Memset2D, MemcpyPeer)
CLFIXER_FOUR(CLFIXER_CALL, MemcpyToSymbolAsync, MemcpyFromSymbolAsync, MemcpyPeerAsync, MemPrefetchAsync)
CLFIXER_FOUR(CLFIXER_CALL, MemAdvise, HostRegister, HostUnregister, StreamAttachMemAsync)
CLFIXER_FOUR(CLFIXER_CALL, FuncSetAttribute, FuncGetAttributes, FuncSetCacheConfig, LaunchKernel)
CLFIXER_FOUR(CLFIXER_CALL, LaunchCooperativeKernel, MemsetD32, ProfilerStart, ProfilerStop)
CLFIXER_CALL(OccupancyMaxPotentialBlockSize)
CLFIXER_FOUR(CLFIXER_CALL, StreamBeginCapture, StreamEndCapture, GraphInstantiate, GraphLaunch)
CLFIXER_FOUR(CLFIXER_CALL, GraphCreate, GraphDestroy, GraphExecDestroy, DeviceGetStreamPriorityRange)
CLFIXER_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)

enum RT(ChannelFormatKind) {
    RT(ChannelFormatKindSigned), RT(ChannelFormatKindUnsigned), RT(ChannelFormatKindFloat)
};
enum RT(TextureAddressMode) {
    RT(AddressModeWrap), RT(AddressModeClamp), RT(AddressModeMirror), RT(AddressModeBorder)
};
enum RT(TextureFilterMode) { RT(FilterModePoint), RT(FilterModeLinear) };
enum RT(TextureReadMode) { RT(ReadModeElementType), RT(ReadModeNormalizedFloat) };
enum RT(ResourceType) { RT(ResourceTypeArray), RT(ResourceTypeLinear), RT(ResourceTypePitch2D) };
enum { RT(ArrayDefault), RT(ArrayLayered), RT(ArraySurfaceLoadStore), RT(ArrayCubemap) = 4 };
struct RT(ChannelFormatDesc) { int x, y, z, w; RT(ChannelFormatKind) f; };
struct RT(Extent) { size_t width, height, depth; };
struct RT(Pos) { size_t x, y, z; };
struct RT(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
struct RT(Memcpy3DParms) {
    RT(Array_t) srcArray, dstArray;
    RT(Pos) srcPos, dstPos;
    RT(PitchedPtr) srcPtr, dstPtr;
    RT(Extent) extent;
    RT(MemcpyKind) kind;
};
struct RT(ResourceDesc) {
    RT(ResourceType) resType;
    union {
        struct { RT(Array_t) array; } array;
        struct { void *devPtr; RT(ChannelFormatDesc) desc; size_t sizeInBytes, width, height, pitchInBytes; }
            linear, pitch2D;
    } res;
};
struct RT(TextureDesc) {
    RT(TextureAddressMode) addressMode[3];
    RT(TextureFilterMode) filterMode;
    RT(TextureReadMode) readMode;
    int normalizedCoords, sRGB;
};
template <class T = void, class... Bits> RT(ChannelFormatDesc) RT(CreateChannelDesc)(Bits...);
RT(Extent) CLFIXER_JOIN(make_, RT(Extent))(size_t, size_t, size_t);
RT(Pos) CLFIXER_JOIN(make_, RT(Pos))(size_t, size_t, size_t);
RT(PitchedPtr) CLFIXER_JOIN(make_, RT(PitchedPtr))(void *, size_t, size_t, size_t);
CLFIXER_FOUR(CLFIXER_CALL, CreateTextureObject, DestroyTextureObject, CreateSurfaceObject, Memset3D)
CLFIXER_CALL(DestroySurfaceObject)
CLFIXER_FOUR(CLFIXER_CALL, MallocArray, Malloc3DArray, Malloc3D, FreeArray)
CLFIXER_FOUR(CLFIXER_CALL, Memcpy3D, MemcpyToArray, Memcpy2DToArray, GetChannelDesc)
