"""For a device that lacks only 64-bit integers, those are lowered and the rest is left alone."""

import re

import numpy as np
import pytest
from lowered import ITEMS, lowered, words
from running import run_kernel

import clfixer

TARGET = "rusticl-v3d"
PLAIN = """typedef struct { uchar tag; short level[3]; } Item;
typedef union { float real; uchar bytes[4]; } Bits;
Item changed(Item item, int n) { item.level[n % 3] /= n; return item; }
kernel void plain(global Item *items, global uchar *bytes, int n, char c) {
    global uchar *p = n ? bytes : (global uchar *)items;
    Bits bits = {1.5f};
    for (int i = 0; i < n; ++i) { if (!*p) goto done; switch (*p) { case 1: return; } p += 2; }
    items[0] = changed(items[1], n);
done:
    *p = bits.bytes[n] + c + "text"[n];
}"""
WIDE = """typedef struct { uchar tag; long value; short level; ulong2 pair; } Record;
typedef struct __attribute__((packed)) { uchar tag; ulong value; } Packed;
typedef union { ulong whole; uint halves[2]; uchar bytes[8]; } Bits;
constant long TABLE[] = {-1, 1l << 40, 7};
constant Bits START = {0x0102030405060708ul};
Record scaled(Record it, char by) { it.value *= by; it.level += it.value >> 50; return it; }
void add(long *to, long value) { *to += value; }
kernel void k(global const Record *in, global Record *records, global ulong *out, ulong seed, uchar small) {
    size_t g = get_global_id(0);
    Record record = scaled(in[g], small);
    global ulong *p = out + g * 16;
    records[g].value = record.value + record.pair.y;
    records[g].level = record.level;
    records[g].pair.x = record.tag;
    Bits bits = {record.value ^ seed};
    bits.bytes[g & 7] = START.bytes[g & 7];
    *p++ = bits.whole + bits.halves[1];
    *p++ = ((global const ulong *)in)[g + 1] % (small + 1) + ((global const Packed *)in)[g].value;
    long sum = TABLE[g % 3];
    add(&sum, (short)record.value);
    if (sum & 1) goto odd;
    sum = -sum;
odd:
    *p++ = sum;
    *p++ = (ulong)p % 8 + *(global const uchar *)((ulong)in + g);
    vstore3(vload3(g, (global const ulong *)in) + 1, 0, p);
    vstore4(convert_ulong4(vload4(g, (global const char *)in)), 1, p);
    ((global ushort *)p)[33] = convert_ushort_sat(sum) + (record.value ? 1 : 0);
    p += sum & 1;
    p[9] = upsample(bits.halves[0], (uint)convert_uchar2(record.pair).y);
}"""


def test_a_program_without_them_is_printed_as_it_is(monkeypatch):
    fixed = lowered(PLAIN, target=TARGET)
    monkeypatch.setattr("lowered.lower", lambda *arguments: None)
    assert fixed == lowered(PLAIN, target=TARGET)


@pytest.fixture(scope="module")
def fixed():
    result = clfixer.fix(f"{WIDE}\n{PLAIN.replace('Bits', 'Word')}", target=TARGET, unsafe=True)
    assert {each.rule for each in result.findings} <= {"pointer-cast"}
    return result.source


def test_only_they_are_lowered(fixed):
    assert not re.search(r"\bu?long\d*\b|\dul?l\b|\bzero\b|atomic_", fixed)
    assert all(word in fixed for word in ("goto odd", "union", "uchar tag", "__global uchar *bytes"))


def test_the_results_and_the_layout_stay(fixed):
    def run(source):
        buffers = [words(ITEMS * 12), words(ITEMS * 12, 1), np.zeros(ITEMS * 32, np.uint32)]
        return run_kernel(source, "k", [*buffers, np.uint64(0x1122334455667788), np.uint8(201)], ITEMS)

    for expected, actual in zip(run(WIDE), run(fixed), strict=True):
        assert np.array_equal(expected, actual)
