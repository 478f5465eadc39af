// The scans, each one pass of 16-byte loads with no atomics. It includes no header, so that NVRTC
// compiles it alone. After a change, run `python crates/cuda/ptx.py --write`.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define INLINE __device__ __forceinline__

constexpr u32 THREADS = 256;
constexpr u64 CHUNK = 1 << 16;
constexpr int MOST_RANGES = 4;
constexpr int MOST_AXES = 4;

template <class Word> struct alignas(16) Vector {
    static constexpr u32 LEN = 16 / sizeof(Word);
    u32 quarters[4];

    INLINE Word operator[](u32 nth) const {
        if constexpr (sizeof(Word) == 8) return quarters[2 * nth] | u64(quarters[2 * nth + 1]) << 32;
        else return Word(quarters[nth * sizeof(Word) / 4] >> nth * sizeof(Word) % 4 * 8);
    }
};

// Shares the words among the threads of a block. Each thread meets its own in ascending order,
// and keeps DEPTH loads in flight.
template <int DEPTH, class Word, class OnWord, class OnVector>
INLINE void for_each(const Word* words, u32 len, OnWord on_word, OnVector on_vector) {
    constexpr u32 LEN = Vector<Word>::LEN;
    const u32 unaligned = u32(-u64(words) % 16 / sizeof(Word));
    const u32 head = unaligned < len ? unaligned : len, count = (len - head) / LEN;
    const Vector<Word>* __restrict__ vectors = reinterpret_cast<const Vector<Word>*>(words + head);
    if (threadIdx.x < head) on_word(words[threadIdx.x], threadIdx.x);
    u32 at = threadIdx.x;
#pragma unroll 1
    for (; at + (DEPTH - 1) * THREADS < count; at += DEPTH * THREADS) {
        Vector<Word> loaded[DEPTH];
#pragma unroll
        for (int nth = 0; nth < DEPTH; nth++) loaded[nth] = vectors[at + nth * THREADS];
#pragma unroll
        for (int nth = 0; nth < DEPTH; nth++) on_vector(loaded[nth], head + (at + nth * THREADS) * LEN);
    }
#pragma unroll 1
    for (; DEPTH > 1 && at < count; at += THREADS) on_vector(Vector<Word>(vectors[at]), head + at * LEN);
    const u32 last = head + count * LEN + threadIdx.x;
    if (last < len) on_word(words[last], last);
}

// Leaves the merger of every thread's item in `items[0]`, in an order that never varies.
template <class Item, class Merge> INLINE void merge_block(Item* items, const Item& own, Merge merge) {
    items[threadIdx.x] = own;
#pragma unroll 1
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) merge(items[threadIdx.x], items[threadIdx.x + half]);
    }
}

// A word is a hit if, after masking, it lies in one of the disjoint ranges.
struct Test {
    u64 mask, count, firsts[MOST_RANGES], widths[MOST_RANGES];
};

// One block counts one chunk. Words narrower than a register are tested as `Wide`.
template <class Word, class Wide> INLINE void count(const Word* words, u64 len, const Test& test, u32* counts) {
    __shared__ u32 sums[THREADS];
    const u64 start = blockIdx.x * CHUNK;
    u32 hits = 0;
    auto is_hit = [&](Word word, int range) {
        return Wide((word & Wide(test.mask)) - Wide(test.firsts[range])) <= Wide(test.widths[range]);
    };
    auto on_word = [&](Word word, u32) {
#pragma unroll
        for (int range = 0; range < MOST_RANGES; range++) hits += u32(range) < test.count && is_hit(word, range);
    };
    auto on_vector = [&](const Vector<Word>& vector, u32) {
#pragma unroll
        for (int range = 0; range < MOST_RANGES; range++) {
            if (u32(range) >= test.count) break;
#pragma unroll
            for (u32 nth = 0; nth < Vector<Word>::LEN; nth++) hits += is_hit(vector[nth], range);
        }
    };
    for_each<4>(words + start, u32(len - start < CHUNK ? len - start : CHUNK), on_word, on_vector);
    merge_block(sums, hits, [](u32& sum, u32 more) { sum += more; });
    if (threadIdx.x == 0) counts[blockIdx.x] = sums[0];
}

// Gives each position its place in row-major order. The fastest axis comes first.
struct Ranks {
    u64 count, first;
    u64 lengths[MOST_AXES];
    i64 steps[MOST_AXES];
};

INLINE bool is_earlier(const Ranks& ranks, u32 place, u32 other) {
    i64 ahead = ranks.count == 0 ? i64(place) - i64(other) : 0;
    u64 ours = ranks.first + place, theirs = ranks.first + other;
#pragma unroll 1
    for (u64 axis = 0; axis < ranks.count; axis++) {
        const u64 len = ranks.lengths[axis];
        ahead += i64(ours % len - theirs % len) * ranks.steps[axis];
        ours /= len;
        theirs /= len;
    }
    return ahead < 0;
}

// Each dtype: its word, the magnitude of its Inf, a value that orders it, and a difference.
template <class W, u64 TOP> struct Float {
    typedef W Word;
    static constexpr W INF = TOP, SIGN = W(1) << (8 * sizeof(W) - 1);
    template <class Value> static INLINE double distance(Value to, Value from) { return double(to) - double(from); }
};
struct Float16 : Float<u16, 0x7c00> {
    // The product moves the exponent to float32's bias, and is exact for subnormal values too.
    static INLINE float value(u16 word) {
        return __uint_as_float(u32(word & 0x8000) << 16 | u32(word & 0x7fff) << 13) * 0x1p112f;
    }
};
struct BFloat16 : Float<u16, 0x7f80> {
    static INLINE float value(u16 word) { return __uint_as_float(u32(word) << 16); }
};
struct Float32 : Float<u32, 0x7f800000> {
    static INLINE float value(u32 word) { return __uint_as_float(word); }
};
struct Float64 : Float<u64, 0x7ff0000000000000> {
    static INLINE double value(u64 word) { return __longlong_as_double(i64(word)); }
};
template <class W, class Value> struct Integer {
    typedef W Word;
    static constexpr W INF = 0, SIGN = 0;
    static INLINE Value value(W word) { return Value(word); }
    // Subtracted before they are rounded.
    static INLINE double distance(Value to, Value from) {
        return to >= from ? double(W(W(to) - W(from))) : -double(W(W(from) - W(to)));
    }
};
struct Bool : Integer<u8, u8> {
    static INLINE u8 value(u8 word) { return word != 0; }
};

// As `Tallied` in the core crate.
struct Tallied {
    u64 nan, pos_inf, neg_inf, zero, finite, extremes[2], places[2], origin;
    double shift, squares;
};

template <class Word> struct Tally {
    u32 nan, pos_inf, zero, finite, places[2];
    Word extremes[2], origin;
    // Sums of distances from the origin, and once a thread is done, as in `Tallied`.
    double shift, squares;
};

// One block tallies one stretch of whole chunks.
template <class Kind> INLINE void tally(const typename Kind::Word* words, u64 len, const Ranks& ranks, Tallied* results) {
    typedef typename Kind::Word Word;
    __shared__ Tally<Word> tallies[THREADS];
    const u64 chunks = (len + CHUNK - 1) / CHUNK;
    const u64 start = chunks * blockIdx.x / gridDim.x * CHUNK, end = chunks * (blockIdx.x + 1) / gridDim.x * CHUNK;
    auto offer = [&](Tally<Word>& tally, int end, Word word, u32 place, bool may_be_earlier) {
        const auto value = Kind::value(word), best = Kind::value(tally.extremes[end]);
        if ((end ? value > best : value < best) || (may_be_earlier && value == best && is_earlier(ranks, place, tally.places[end]))) {
            tally.extremes[end] = word;
            tally.places[end] = place;
        }
    };

    Tally<Word> own = {};
    const bool ties_matter = ranks.count > 0;
    auto is_finite = [](Word word) { return Kind::INF == 0 || Word(word & ~Kind::SIGN) < Kind::INF; };
    auto add = [&](Word word) {
        const Word magnitude = Word(word & ~Kind::SIGN);
        const double distance = is_finite(word) ? Kind::distance(Kind::value(word), Kind::value(own.origin)) : 0;
        own.shift += distance;
        own.squares += distance * distance;
        own.finite += is_finite(word);
        own.zero += magnitude == 0;
        own.nan += Kind::INF != 0 && magnitude > Kind::INF;
        own.pos_inf += Kind::INF != 0 && word == Kind::INF;
    };
    auto on_word = [&](Word word, u32 at) {
        if (is_finite(word) && own.finite == 0) {
            own.origin = own.extremes[0] = own.extremes[1] = word;
            own.places[0] = own.places[1] = u32(start) + at;
        } else if (is_finite(word)) {
            offer(own, 0, word, u32(start) + at, ties_matter);
            offer(own, 1, word, u32(start) + at, ties_matter);
        }
        add(word);
    };
    // A vector seldom holds a new extreme. One that may is read again, a word at a time.
    auto on_vector = [&](const Vector<Word>& vector, u32 at) {
        const auto low = Kind::value(own.extremes[0]), high = Kind::value(own.extremes[1]);
        bool is_news = false;
#pragma unroll
        for (u32 nth = 0; nth < Vector<Word>::LEN; nth++) {
            const auto value = Kind::value(vector[nth]);
            const bool is_tie = ties_matter & ((value == low) | (value == high));
            is_news |= is_finite(vector[nth]) & ((own.finite == 0) | (value < low) | (value > high) | is_tie);
        }
        if (is_news) {
#pragma unroll 1
            for (u32 nth = at; nth < at + Vector<Word>::LEN; nth++) on_word(words[start + nth], nth);
        } else {
#pragma unroll
            for (u32 nth = 0; nth < Vector<Word>::LEN; nth++) add(vector[nth]);
        }
    };
    const u32 own_len = u32((end < len ? end : len) - start);
    for_each<1>(words + start, own_len, on_word, on_vector);
    if (own.finite > 0) {
        own.shift /= own.finite;
        own.squares -= own.shift * own.shift * own.finite;
        if (own.squares < 0) own.squares = 0;
    }

    merge_block(tallies, own, [&](Tally<Word>& ours, const Tally<Word>& theirs) {
        Tally<Word> both = ours.finite > 0 ? ours : theirs;
        if (ours.finite > 0 && theirs.finite > 0) {
            offer(both, 0, theirs.extremes[0], theirs.places[0], true);
            offer(both, 1, theirs.extremes[1], theirs.places[1], true);
            const double gap = Kind::distance(Kind::value(theirs.origin), Kind::value(ours.origin)) + (theirs.shift - ours.shift);
            const double share = double(theirs.finite) / (double(ours.finite) + theirs.finite);
            both.shift += gap * share;
            both.squares += theirs.squares + gap * gap * share * ours.finite;
        }
        both.nan = ours.nan + theirs.nan;
        both.pos_inf = ours.pos_inf + theirs.pos_inf;
        both.zero = ours.zero + theirs.zero;
        both.finite = ours.finite + theirs.finite;
        ours = both;
    });
    if (threadIdx.x == 0) {
        const Tally<Word>& all = tallies[0];
        const u32 neg_inf = own_len - all.finite - all.nan - all.pos_inf;
        results[blockIdx.x] = {all.nan, all.pos_inf, neg_inf, all.zero, all.finite, {all.extremes[0], all.extremes[1]},
                               {all.places[0], all.places[1]}, all.origin, all.shift, all.squares};
    }
}

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS, 3)
#define COUNT(size, Word, Wide) \
    KERNEL count_##size(const void* words, u64 len, Test test, void* counts) { \
        count<Word, Wide>(static_cast<const Word*>(words), len, test, static_cast<u32*>(counts)); \
    }
#define TALLY(name, ...) \
    KERNEL tally_##name(const void* words, u64 len, Ranks ranks, void* results) { \
        tally<__VA_ARGS__>(static_cast<const __VA_ARGS__::Word*>(words), len, ranks, static_cast<Tallied*>(results)); \
    }

COUNT(1, u8, u32)
COUNT(2, u16, u32)
COUNT(4, u32, u32)
COUNT(8, u64, u64)
TALLY(float16, Float16)
TALLY(bfloat16, BFloat16)
TALLY(float32, Float32)
TALLY(float64, Float64)
TALLY(bool, Bool)
TALLY(int8, Integer<u8, signed char>)
TALLY(int16, Integer<u16, short>)
TALLY(int32, Integer<u32, int>)
TALLY(int64, Integer<u64, i64>)
TALLY(uint8, Integer<u8, u8>)
TALLY(uint16, Integer<u16, u16>)
TALLY(uint32, Integer<u32, u32>)
TALLY(uint64, Integer<u64, u64>)
