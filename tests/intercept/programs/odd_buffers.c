/* Prints what becomes of calls at and past the end of buffers whose sizes are no multiple of 4. */
#include "launch.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define SHOW(call) printf("%s, %zu past: %d\n", #call, end - number(it, CL_MEM_SIZE), (call))

enum { SIZE = 141, SUB_START = 128 };
static cl_kernel kernel;
static cl_mem roomy, image;
static unsigned char data[256];

/* The next byte after it faults when it is read or written. */
static unsigned char *at_end_of_page(size_t size) {
    size_t page = sysconf(_SC_PAGESIZE);
    unsigned char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SUCCEED(mprotect(pages + page, page, PROT_NONE));
    return memcpy(pages + page - size, data, size);
}

static void print_bytes(const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) printf("%02x", bytes[i]);
    puts("");
}

static size_t number(cl_mem buffer, cl_mem_info name) {
    size_t value = 0;
    SUCCEED(clGetMemObjectInfo(buffer, name, sizeof value, &value, NULL));
    return value;
}

static cl_int map(cl_mem buffer, size_t offset, size_t size) {
    cl_int status;
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, offset, size, NO_EVENTS, &status);
    if (mapped) print_bytes(mapped, size);
    if (mapped) SUCCEED(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    return status;
}

static cl_int sub_buffer(cl_mem buffer, size_t start, size_t size, cl_mem *kept) {
    cl_int status;
    cl_mem made = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(start, size), &status);
    if (kept) *kept = made;
    else if (made) SUCCEED(clReleaseMemObject(made));
    return status;
}

/* Each call's last byte is the one before `end`. */
static void transfer(cl_mem it, size_t end) {
    unsigned char out[256];
    size_t *zero = SIZES(0, 0, 0), *box = SIZES(2, 2, 2), *pixels = SIZES(2, 2, 1);
    size_t *tight = SIZES(end - 8, 0, 0), *spaced = SIZES(end - 14, 1, 0);
    SHOW(clEnqueueReadBuffer(queue, it, CL_TRUE, 0, end, out, NO_EVENTS));
    SHOW(clEnqueueWriteBuffer(queue, it, CL_TRUE, end - 2, 2, data, NO_EVENTS));
    SHOW(clEnqueueCopyBuffer(queue, it, roomy, end - 3, 0, 3, NO_EVENTS));
    SHOW(clEnqueueCopyBuffer(queue, roomy, it, 9, end - 3, 3, NO_EVENTS));
    SHOW(clEnqueueFillBuffer(queue, it, "x", 1, end - 1, 1, NO_EVENTS));
    SHOW(map(it, 1, end - 1));
    SHOW(clEnqueueReadBufferRect(queue, it, CL_TRUE, tight, zero, box, 0, 0, 0, 0, out, NO_EVENTS));
    SHOW(clEnqueueWriteBufferRect(queue, it, CL_TRUE, tight, zero, box, 0, 0, 9, 0, data, NO_EVENTS));
    if (end >= 14)
        SHOW(clEnqueueReadBufferRect(queue, it, CL_TRUE, spaced, zero, box, 3, 6, 0, 0, out, NO_EVENTS));
    /* PoCL 3.1 crashes on the rest for a sub-buffer, also without the hook. */
    if (number(it, CL_MEM_ASSOCIATED_MEMOBJECT) && end <= number(it, CL_MEM_SIZE)) return;
    SHOW(clEnqueueCopyBufferRect(queue, it, roomy, tight, zero, box, 0, 0, 9, 0, NO_EVENTS));
    SHOW(clEnqueueCopyBufferRect(queue, roomy, it, zero, tight, box, 9, 0, 0, 0, NO_EVENTS));
    SHOW(clEnqueueCopyBufferToImage(queue, it, image, end - 8, zero, pixels, NO_EVENTS));
    SHOW(clEnqueueCopyImageToBuffer(queue, image, it, zero, pixels, end - 8, NO_EVENTS));
    if (end > SUB_START) SHOW(sub_buffer(it, SUB_START, end - SUB_START, NULL));
}

static void invert(cl_mem buffer, size_t size) {
    SUCCEED(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    SUCCEED(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, SIZES(1), NO_EVENTS));
}

/* What the host writes through a map reaches a kernel, and the other way round. */
static void round_trip(cl_mem buffer, size_t size, cl_map_flags flags, unsigned char *host) {
    cl_event gate = clCreateUserEvent(context, NULL), done;
    unsigned char *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_FALSE, flags, 2, size - 2, 1, &gate, &done, NULL);
    REQUIRE(mapped && (!host || mapped == host + 2));
    SUCCEED(clSetUserEventStatus(gate, CL_COMPLETE) || clWaitForEvents(1, &done));
    SUCCEED(clReleaseEvent(gate) || clReleaseEvent(done));
    printf("maps: %zu\n", number(buffer, CL_MEM_MAP_COUNT));
    for (size_t i = 0; i < size - 2; i++) mapped[i] = flags == CL_MAP_WRITE ? mapped[i] + 1u : i;
    SUCCEED(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    invert(buffer, size);
    SUCCEED(map(buffer, 0, size));
    SUCCEED(clFinish(queue));
}

static void try_all(cl_mem buffer, size_t size, unsigned char *host) {
    printf("size %zu, flags %zu\n", number(buffer, CL_MEM_SIZE), number(buffer, CL_MEM_FLAGS));
    REQUIRE(!host || number(buffer, CL_MEM_HOST_PTR) == (size_t)host);
    /* In the middle of a buffer, PoCL 3.1 lets a copy overrun a sub-buffer. */
    for (size_t end = size; end <= size + (size % 4 ? 4 : 0); end++) transfer(buffer, end);
    SUCCEED(clFinish(queue));
    round_trip(buffer, size, CL_MAP_WRITE, host);
    round_trip(buffer, size, CL_MAP_WRITE_INVALIDATE_REGION, host);
}

static void try_with_sub_buffers(cl_mem_flags flags, unsigned char *host) {
    cl_mem buffer = clCreateBuffer(context, flags, SIZE, host, NULL), last, first;
    if (!host) SUCCEED(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, SIZE, data, NO_EVENTS));
    if (flags != CL_MEM_USE_HOST_PTR) host = NULL;
    try_all(buffer, SIZE, host);
    SUCCEED(sub_buffer(buffer, SUB_START, SIZE - SUB_START, &last) || sub_buffer(buffer, 0, 16, &first));
    REQUIRE(number(last, CL_MEM_ASSOCIATED_MEMOBJECT) == (size_t)buffer);
    SUCCEED(clReleaseMemObject(buffer));
    try_all(last, SIZE - SUB_START, host ? host + SUB_START : NULL);
    try_all(first, 16, host);
    SUCCEED(clReleaseMemObject(last) || clReleaseMemObject(first));
}

/* OpenCL asks for a map here, but a CPU device works in place, and programs rely on that. */
static void without_maps(size_t start) {
    static _Alignas(64) unsigned char host[32];
    memcpy(host, data, sizeof host);
    cl_mem first = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 13, host + start, NULL);
    cl_mem next = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 6, host + start + 13, NULL);
    for (size_t i = 0; i < sizeof host; i++) host[i] += 64;
    invert(first, 13);
    invert(next, 6);
    SUCCEED(clFinish(queue));
    print_bytes(host, sizeof host);
    SUCCEED(clReleaseMemObject(first) || clReleaseMemObject(next));
}

static void into_own_memory(unsigned char *host) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, host, NULL);
    host[SIZE - 1] = 7;
    SUCCEED(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, SIZE, host, NO_EVENTS));
    invert(buffer, SIZE);
    SUCCEED(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, host, NO_EVENTS));
    print_bytes(host, SIZE);
    SUCCEED(clReleaseMemObject(buffer));
}

static void images_over(unsigned char *host) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, host, NULL);
    cl_image_format bytes = {CL_R, CL_UNSIGNED_INT8};
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = SIZE, .buffer = buffer};
    cl_mem over = clCreateImage(context, 0, &bytes, &line, NULL, NULL);
    REQUIRE(over && number(over, CL_MEM_SIZE) == SIZE);
    SUCCEED(clEnqueueWriteImage(queue, over, CL_TRUE, SIZES(SIZE - 2, 0, 0), SIZES(2, 1, 1), 0, 0, data,
                                NO_EVENTS));
    SUCCEED(map(buffer, 0, SIZE) || clFinish(queue));
    line.image_width++;
    cl_int status;
    REQUIRE(!clCreateImage(context, 0, &bytes, &line, NULL, &status) && status);
    SUCCEED(clReleaseMemObject(over) || clReleaseMemObject(buffer));
}

/* The driver gives the handles of released buffers to new ones, of other sizes and in other threads. */
static void *churn(void *unused) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    unsigned char *page_end = at_end_of_page(64) + 64, out[36];
    for (size_t i = 0; i < 200; i++) {
        size_t size = 1 + i * 7 % 32;
        unsigned char *host = page_end - (i % 5 ? size : 64);
        cl_mem buffer =
            clCreateBuffer(context, i % 3 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, size, host, NULL);
        unsigned char *mapped =
            clEnqueueMapBuffer(own, buffer, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, NULL);
        mapped[size - 1] = i;
        SUCCEED(clEnqueueUnmapMemObject(own, buffer, mapped, NO_EVENTS));
        SUCCEED(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, size, out, NO_EVENTS));
        REQUIRE(out[size - 1] == i && number(buffer, CL_MEM_SIZE) == size);
        REQUIRE(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, size + 1, out, NO_EVENTS) == CL_INVALID_VALUE);
        SUCCEED(sub_buffer(buffer, 0, size, NULL) || clReleaseMemObject(buffer));
    }
    SUCCEED(clReleaseCommandQueue(own));
    return unused;
}

static void refused_buffers(void) {
    cl_ulong most;
    cl_int status;
    SUCCEED(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL));
    REQUIRE(!clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, most + 1, at_end_of_page(1), &status));
    REQUIRE(status == CL_INVALID_BUFFER_SIZE);
    REQUIRE(!clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 3, NULL, &status) && status == CL_INVALID_HOST_PTR);
    REQUIRE(!clCreateBuffer(context, 0, 3, data, &status) && status == CL_INVALID_HOST_PTR);
}

int main(void) {
    open_device();
    for (size_t i = 0; i < sizeof data; i++) data[i] = i;
    cl_program program = program_from("kernel void k(global uchar *p) { p[get_global_id(0)] ^= 255; }");
    SUCCEED(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    REQUIRE(kernel = clCreateKernel(program, "k", NULL));
    roomy = buffer_from(data, sizeof data);
    cl_image_desc square = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2};
    cl_image_format shorts = {CL_R, CL_UNSIGNED_INT16};
    REQUIRE(image = clCreateImage(context, 0, &shorts, &square, NULL, NULL));

    try_with_sub_buffers(CL_MEM_READ_WRITE, NULL);
    try_with_sub_buffers(CL_MEM_COPY_HOST_PTR, at_end_of_page(SIZE));
    try_with_sub_buffers(CL_MEM_USE_HOST_PTR, at_end_of_page(SIZE));
    static _Alignas(256) unsigned char in_place[256];
    try_with_sub_buffers(CL_MEM_USE_HOST_PTR, memcpy(in_place, data, sizeof data));
    into_own_memory(in_place);
    images_over(in_place);
    REQUIRE(!memcmp(in_place + SIZE, data + SIZE, sizeof data - SIZE));
    into_own_memory(at_end_of_page(SIZE));
    images_over(at_end_of_page(SIZE));
    for (size_t start = 0; start < 4; start++) without_maps(start);
    refused_buffers();
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) SUCCEED(pthread_create(&threads[i], NULL, churn, NULL));
    for (int i = 0; i < 4; i++) SUCCEED(pthread_join(threads[i], NULL));
}
