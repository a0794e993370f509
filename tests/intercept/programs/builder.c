/* For each line "FILE OPTIONS" on stdin: builds and runs the file, and prints right, wrong or failed. */
#include "launch.h"

int main(void) {
    static char line[4096], path[4096], source[1 << 16];
    open_device();
    printf("ready %s\n", getenv("CLFIXER_SOCKET"));
    while (fflush(stdout), fgets(line, sizeof line, stdin)) {
        char options[4096] = "";
        sscanf(line, "%s %[^\n]", path, options);
        FILE *file = fopen(path, "rb");
        REQUIRE(file);
        source[fread(source, 1, sizeof source - 1, file)] = '\0';
        fclose(file);
        cl_program program = program_from(source);
        cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
        puts(status ? "failed" : program_computes(queue, program, 5) ? "right" : "wrong");
        SUCCEED(clReleaseProgram(program));
    }
    return 0;
}
