/* The argument chooses what a program does that a debugging aid could upset. */
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tensor_tui.h"

enum { THREADS = 4, WIDTH = 8 };

static float tiles[64][THREADS * WIDTH];
static float bad[2] = {1, NAN};

/* Each thread writes its own tile, in the gaps of the others'. */
static void work_on_tile(size_t tile) {
    for (int round = 0; round < 5; round++) {
        for (size_t row = 0; row < 64; row++)
            for (size_t at = 0; at < WIDTH; at++) tiles[row][tile * WIDTH + at] = (float)tile;
        tt_tensor own = TT_STRIDED(&tiles[0][tile * WIDTH], TT_FLOAT32, TT_SHAPE(64, WIDTH), TT_STRIDES(THREADS * WIDTH, 1));
        TT_BREAK_IF("nan", "tile", own);
        TT_DUMP("tile", own);
    }
}

static void *run_thread(void *tile) {
    work_on_tile((size_t)(uintptr_t)tile);
    return NULL;
}

static void threads(void) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(THREADS)
    for (int tile = 0; tile < THREADS; tile++) run_thread((void *)(uintptr_t)tile);
#else
    pthread_t all[THREADS];
    for (uintptr_t tile = 0; tile < THREADS; tile++) pthread_create(&all[tile], NULL, run_thread, (void *)tile);
    for (int tile = 0; tile < THREADS; tile++) pthread_join(all[tile], NULL);
#endif
}

static void forks(void) {
    TT_DUMP("parent", TT_TENSOR(bad, TT_FLOAT32, 2));
    if (fork() == 0) exit((int)TT_DUMP("child", TT_TENSOR(bad, TT_FLOAT32, 2)));
    int children = 0, status = 1;
    while (wait(&status) > 0) children++;
    printf("children: %d, status: %d\n", children, status);
    TT_DUMP("parent", TT_TENSOR(bad, TT_FLOAT32, 2));
}

static void descriptors(void) {
    int ends[2];
    char byte;
    if (pipe(ends)) return;
    TT_DUMP("x", TT_TENSOR(bad, TT_FLOAT32, 2));
    close(ends[1]);
    printf("the pipe has ended: %d\n", read(ends[0], &byte, 1) == 0);
    for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
    printf("after closing all: %d\n", (int)TT_DUMP("y", TT_TENSOR(bad, TT_FLOAT32, 2)));
    printf("no handlers: %d\n", signal(SIGPIPE, SIG_DFL) == SIG_DFL && signal(SIGCHLD, SIG_DFL) == SIG_DFL);
}

static void wrong_pointer(void) {
    void *closed = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("dumped: %d\n", (int)TT_DUMP("x", TT_TENSOR(closed, TT_FLOAT32, 1 << 18)));
}

static void *chatter(void *unused) {
    while (access("speak", F_OK)) usleep(1000);
    puts("a word from another thread");
    fclose(fopen("spoken", "w"));
    return unused;
}

static void speaks_at_a_stop(void) {
    pthread_t other;
    pthread_create(&other, NULL, chatter, NULL);
    TT_BREAK("here", TT_TENSOR(bad, TT_FLOAT32, 2));
    pthread_join(other, NULL);
}

/* Every pattern of each narrow float, and the edges of the wide ones, one at a time. */
static void patterns(void) {
    static uint16_t words[1 << 16];
    static uint8_t bytes[1 << 8];
    for (size_t word = 0; word < 1 << 16; word++) words[word] = (uint16_t)word, bytes[word % 256] = (uint8_t)word;
    static const uint64_t wide[] = {0x7f7fffff, 0xff800000, 0x7f800001, 0xffefffffffffffff, 0x7ff0000000000000, 0xfff0000000000001};
    const char *checks[] = {"nan", "abnormal"};
    for (int dtype = TT_FLOAT16; dtype <= TT_FLOAT8_E8M0FNU; dtype++) {
        const size_t size = tt_detail_size_of((tt_dtype)dtype);
        const char *all = size == 1 ? (const char *)bytes : size == 2 ? (const char *)words : (const char *)wide;
        const size_t count = size == 1 ? 256 : size == 2 ? 1 << 16 : sizeof wide / size;
        for (int nth = 0; nth < 2; nth++) {
            static int64_t hits[1 << 16];
            /* In capitals it is a check that only the helper knows. */
            const int64_t total = TT_FIND(nth ? "ABNORMAL" : "NAN", hits, count, TT_TENSOR(all, (tt_dtype)dtype, (int64_t)count));
            const tt_detail_test test = {checks[nth], NULL, NULL};
            int64_t next = 0;
            for (size_t at = 0; at < count; at++) {
                const int is_hit = next < total && hits[next] == (int64_t)at;
                const tt_tensor one = TT_TENSOR(all + at * size, (tt_dtype)dtype, 1);
                next += is_hit;
                if (total <= 0 || tt_detail_is_clean(&one, &test) == is_hit) printf("dtype %d, %s, element %zu\n", dtype, checks[nth], at);
            }
        }
    }
    static float row[1000];
    for (int at = 0; at < 1000; at += 37) {
        row[at] = NAN;
        if (TT_FIND("nan", NULL, 0, TT_TENSOR(row, TT_FLOAT32, 1000)) != 1) printf("missed at %d\n", at);
        row[at] = 0;
    }
}

int main(int count, char **arguments) {
    const char *what = count > 1 ? arguments[1] : "";
    if (!strcmp(what, "threads")) threads();
    if (!strcmp(what, "forks")) forks();
    if (!strcmp(what, "descriptors")) descriptors();
    if (!strcmp(what, "wrong_pointer")) wrong_pointer();
    if (!strcmp(what, "speaks")) speaks_at_a_stop();
    if (!strcmp(what, "patterns")) patterns();
    for (int step = 0; step < 3; step++) {
        if (!strcmp(what, "clean")) TT_BREAK_IF("abnormal", "x", TT_TENSOR(bad, TT_FLOAT32, 1));
        if (!strcmp(what, "stops")) TT_BREAK_IF("abnormal", "x", TT_TENSOR(bad, TT_FLOAT32, 2));
    }
    puts("the program finished");
    return 0;
}
