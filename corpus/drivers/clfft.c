/* An ordinary clFFT program.

       clfft bake|run c2c|planar|r2c|c2r in|out single|double X [Y [Z]]

   `run` transforms stdin to stdout. X varies fastest; planar data is all real parts, then all imaginary
   parts; in place, each real row is padded to the length of its spectrum. */
#include "device.h"

#include <clFFT.h>
#include <string.h>

/* The header defines it inline, and the library has no copy. */
extern clfftStatus clfftInitSetupData(clfftSetupData *setup);

struct side {
    clfftLayout layout;
    size_t strides[4]; /* The last one is the whole array's length. */
    size_t bytes;
    int planes;
    cl_mem buffers[2];
};

static struct side describe(clfftLayout layout, const size_t *lengths, int in_place, size_t scalar_bytes) {
    size_t spectrum = lengths[0] / 2 + 1;
    size_t row = layout == CLFFT_HERMITIAN_INTERLEAVED ? spectrum
                 : layout == CLFFT_REAL && in_place    ? 2 * spectrum
                                                       : lengths[0];
    size_t count = row * lengths[1] * lengths[2];
    int interleaved = layout != CLFFT_REAL && layout != CLFFT_COMPLEX_PLANAR;
    return (struct side){layout,
                         {1, row, row * lengths[1], count},
                         count * scalar_bytes * (interleaved ? 2 : 1),
                         layout == CLFFT_COMPLEX_PLANAR ? 2 : 1,
                         {NULL, NULL}};
}

static void allocate(struct side *side, FILE *contents) {
    void *data = calloc(1, side->bytes);
    for (int plane = 0; plane < side->planes; plane++) {
        if (contents) REQUIRE(fread(data, side->bytes, 1, contents) == 1);
        side->buffers[plane] = buffer_from(data, side->bytes);
    }
    free(data);
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 6 && argc <= 8);
    const char *kind = argv[2];
    int in_place = !strcmp(argv[3], "in"), is_double = !strcmp(argv[4], "double");
    clfftDim dimensions = argc - 5;
    size_t lengths[3] = {1, 1, 1}, scalar_bytes = is_double ? sizeof(double) : sizeof(float);
    for (int i = 5; i < argc; i++) lengths[i - 5] = atol(argv[i]);

    clfftLayout from = CLFFT_COMPLEX_INTERLEAVED, to = from;
    if (!strcmp(kind, "planar")) from = to = CLFFT_COMPLEX_PLANAR;
    if (!strcmp(kind, "r2c")) from = CLFFT_REAL, to = CLFFT_HERMITIAN_INTERLEAVED;
    if (!strcmp(kind, "c2r")) from = CLFFT_HERMITIAN_INTERLEAVED, to = CLFFT_REAL;
    struct side input = describe(from, lengths, in_place, scalar_bytes);
    struct side output = describe(to, lengths, in_place, scalar_bytes);

    open_device();
    clfftSetupData setup;
    clfftPlanHandle plan;
    SUCCEED(clfftInitSetupData(&setup));
    SUCCEED(clfftSetup(&setup));
    SUCCEED(clfftCreateDefaultPlan(&plan, context, dimensions, lengths));
    SUCCEED(clfftSetPlanPrecision(plan, is_double ? CLFFT_DOUBLE : CLFFT_SINGLE));
    SUCCEED(clfftSetResultLocation(plan, in_place ? CLFFT_INPLACE : CLFFT_OUTOFPLACE));
    SUCCEED(clfftSetLayout(plan, from, to));
    SUCCEED(clfftSetPlanInStride(plan, dimensions, input.strides));
    SUCCEED(clfftSetPlanOutStride(plan, dimensions, output.strides));
    SUCCEED(clfftSetPlanDistance(plan, input.strides[3], output.strides[3]));
    SUCCEED(clfftBakePlan(plan, 1, &queue, NULL, NULL));

    if (!strcmp(argv[1], "run")) {
        allocate(&input, stdin);
        if (!in_place) allocate(&output, NULL);
        SUCCEED(clfftEnqueueTransform(plan, to == CLFFT_REAL ? CLFFT_BACKWARD : CLFFT_FORWARD, 1, &queue, 0,
                                      NULL, NULL, input.buffers, in_place ? NULL : output.buffers, NULL));
        for (int plane = 0; plane < output.planes; plane++)
            print_buffer((in_place ? input : output).buffers[plane], output.bytes);
    }
    SUCCEED(clfftDestroyPlan(&plan));
    SUCCEED(clfftTeardown());
    return 0;
}
