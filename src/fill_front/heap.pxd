"""An indexed max-heap of pixels: any pixel's priority can be changed or withdrawn in logarithmic time."""

cdef struct Entry:
    float priority
    int pixel

cdef struct Heap:
    Entry* entries  # from index 1, with the first in line there
    int* slots  # a plane: each pixel's index in the entries, or 0
    int size


cdef inline bint precedes(Entry a, Entry b) noexcept nogil:
    """Ties go to the earlier pixel, so that the order never depends on the heap's history."""
    return a.priority > b.priority or (a.priority == b.priority and a.pixel < b.pixel)


cdef inline void put(Heap* heap, int slot, Entry entry) noexcept nogil:
    heap.entries[slot] = entry
    heap.slots[entry.pixel] = slot


cdef inline void settle(Heap* heap, int slot, Entry entry) noexcept nogil:
    """Move a vacant slot up or down to where the entry belongs, and put it there."""
    cdef int child
    while slot > 1 and precedes(entry, heap.entries[slot // 2]):
        put(heap, slot, heap.entries[slot // 2])
        slot //= 2
    while 2 * slot <= heap.size:
        child = 2 * slot
        child += child < heap.size and precedes(heap.entries[child + 1], heap.entries[child])
        if not precedes(heap.entries[child], entry):
            break
        put(heap, slot, heap.entries[child])
        slot = child
    put(heap, slot, entry)


cdef inline void set_priority(Heap* heap, int pixel, float priority) noexcept nogil:
    if heap.slots[pixel]:
        settle(heap, heap.slots[pixel], Entry(priority, pixel))
    else:
        heap.size += 1
        settle(heap, heap.size, Entry(priority, pixel))


cdef inline void withdraw(Heap* heap, int pixel) noexcept nogil:
    cdef int slot = heap.slots[pixel]
    if slot:
        heap.slots[pixel] = 0
        heap.size -= 1
        if slot <= heap.size:
            settle(heap, slot, heap.entries[heap.size + 1])
