/* The entry point for clfixer.hook(): libraries that are loaded already, such as pyopencl, have bound their
   OpenCL calls. This points their import tables at the preloaded functions, and at our dlsym. */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "entry_points.h"
#include "session.h"

#if __SIZEOF_POINTER__ == 8
#define SYMBOL_INDEX ELF64_R_SYM
#else
#define SYMBOL_INDEX ELF32_R_SYM
#endif

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *object, ElfW(Word) type, uintptr_t address) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == type && address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

static void store(const struct dl_phdr_info *object, uintptr_t slot, void *function) {
    const ElfW(Phdr) *load = segment_at(object, PT_LOAD, slot);
    if (!load || !(load->p_flags & PF_W)) return;
    /* The dynamic linker seals only those pages of RELRO that it fills to their end. */
    uintptr_t page_size = sysconf(_SC_PAGESIZE), page = slot & -page_size;
    bool sealed = segment_at(object, PT_GNU_RELRO, page + page_size - 1);
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE)) return;
    *(void **)slot = function;
    if (sealed) mprotect((void *)page, page_size, PROT_READ);
}

/* glibc has added the load address to these entries; other linkers have not. */
static const char *table(const struct dl_phdr_info *object, uintptr_t entry) {
    return (const char *)(entry < object->dlpi_addr ? entry + object->dlpi_addr : entry);
}

static void rebind_table(const struct dl_phdr_info *object, const uintptr_t *dynamic, int start, int size,
                         bool with_addends) {
    const ElfW(Sym) *symbols = (const void *)table(object, dynamic[DT_SYMTAB]);
    size_t stride = with_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0; at < dynamic[size]; at += stride) {
        const ElfW(Rel) *relocation = (const void *)(table(object, dynamic[start]) + at);
        const ElfW(Sym) *symbol = &symbols[SYMBOL_INDEX(relocation->r_info)];
        if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
        const char *name = table(object, dynamic[DT_STRTAB]) + symbol->st_name;
        void *function = strcmp(name, "dlsym") ? preloaded_function(name) : (void *)dlsym;
        if (function) store(object, object->dlpi_addr + relocation->r_offset, function);
    }
}

static void rebind_object(const struct dl_phdr_info *object) {
    uintptr_t dynamic[DT_NUM] = {0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if ((size_t)entry->d_tag < DT_NUM) dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    rebind_table(object, dynamic, DT_JMPREL, DT_PLTRELSZ, dynamic[DT_PLTREL] == DT_RELA);
    rebind_table(object, dynamic, DT_RELA, DT_RELASZ, true);
    rebind_table(object, dynamic, DT_REL, DT_RELSZ, false);
}

/* The list of loaded objects grows at its end, so a length names a part of it until one is removed. */
struct objects {
    size_t count;
    unsigned long long removals;
};

struct sweep {
    struct objects ready;
    size_t index;
};

static int count_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct objects *objects = data;
    *objects = (struct objects){objects->count + 1, object->dlpi_subs};
    return 0;
}

/* glibc runs these callbacks under a lock. It returns 1 if the list has lost an object since it was counted. */
static int visit_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    static struct objects done;
    struct sweep *sweep = data;
    if (object->dlpi_subs != sweep->ready.removals) return 1;
    if (object->dlpi_subs != done.removals) done = (struct objects){0, object->dlpi_subs};
    if (sweep->index == done.count && sweep->index < sweep->ready.count) {
        rebind_object(object);
        done.count++;
    }
    sweep->index++;
    return 0;
}

static atomic_bool is_rebinding;

/* Python opens a module and then calls dlsym, which comes here. Wrapping dlopen itself would make it search
   our folders in place of its caller's. */
void rebind_new_libraries(void) {
    for (bool again = is_rebinding; again;) {
        struct sweep sweep = {0};
        dl_iterate_phdr(count_object, &sweep.ready);
        /* This waits for another thread's dlopen, whose objects are listed before they are relocated. */
        dladdr(&is_rebinding, &(Dl_info){0});
        again = dl_iterate_phdr(visit_object, &sweep);
    }
}

EXPORTED void clfixer_rebind(void) {
    is_rebinding = true;
    rebind_new_libraries();
}
