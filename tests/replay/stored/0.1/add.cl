kernel void add(global uchar *bytes, uint step, local uchar *tile) {
    size_t me = get_local_id(0);
    tile[me] = bytes[get_global_id(0)] + step * SCALE;
    bytes[get_global_id(0)] = tile[me];
}
