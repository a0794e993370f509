/* Compiles its first argument with hiprtc or NVRTC, and prints the kernel's symbol and the code's size.
   Built with -DPREFIX=hiprtc -DRESULT=Code, or -DPREFIX=nvrtc -DRESULT=PTX. */
#include <stdio.h>

#define JOIN(a, b) PASTE(a, b)
#define PASTE(a, b) a##b
#define RTC(call) JOIN(PREFIX, call)
#define GET_SIZE RTC(JOIN(JOIN(Get, RESULT), Size))

int RTC(CreateProgram)(void **, const char *, const char *, int, const char **, const char **);
int RTC(AddNameExpression)(void *, const char *);
int RTC(CompileProgram)(void *, int, char **);
int RTC(GetLoweredName)(void *, const char *, const char **);
int RTC(DestroyProgram)(void **);
int GET_SIZE(void *, size_t *);

int main(int argc, char **argv) {
    const char *header = "#define GAIN 2\n", *name = "gain.h", *symbol;
    void *program;
    size_t size;
    if (RTC(CreateProgram)(&program, argv[1], "k.cpp", 1, &header, &name)) return 2;
    if (RTC(AddNameExpression)(program, "k<float>")) return 2;
    if (RTC(CompileProgram)(program, argc - 2, argv + 2)) return 1;
    if (RTC(GetLoweredName)(program, "k<float>", &symbol) || GET_SIZE(program, &size) || !size) return 2;
    puts(symbol);
    return RTC(DestroyProgram)(&program);
}
