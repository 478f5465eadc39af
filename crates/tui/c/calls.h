/* ---- One call: describe the tensors, and lend their memory until the helper is done.
 * Numbers travel as words of 64 bits in this machine's order, and text as its length and its bytes. */

#ifndef TENSOR_TUI_DISABLE
enum { TT_DETAIL_VERSION = 1 };
/* What the helper may ask. */
enum { TT_DETAIL_DONE, TT_DETAIL_READ, TT_DETAIL_WRITE_OUT, TT_DETAIL_STORE_INDICES, TT_DETAIL_HOLD, TT_DETAIL_RELEASE };

typedef struct tt_detail_wire {
    int socket;
    /* The connection is lost; some memory could not be read. */
    int is_broken, has_failed;
    size_t waiting;
    char outgoing[4096];
} tt_detail_wire;

/* Zeros stand in for memory that cannot be read, so that the two ends stay in step. */
static inline void tt_detail_send_now(tt_detail_wire *wire, const char *bytes, size_t length) {
    static const char zeros[512] = {0};
    while (length > 0 && !wire->is_broken) {
        const size_t most = bytes ? (size_t)1 << 30 : sizeof zeros;
        const ssize_t sent = send(wire->socket, bytes ? bytes : zeros, length < most ? length : most, TT_DETAIL_NO_SIGPIPE);
        if (sent >= 0) {
            length -= (size_t)sent;
            if (bytes) bytes += sent;
        } else if (errno == EFAULT) {
            bytes = NULL;
        } else if (errno != EINTR) {
            wire->is_broken = 1;
        }
        if (!bytes) wire->has_failed = 1;
    }
}

static inline void tt_detail_flush(tt_detail_wire *wire) {
    tt_detail_send_now(wire, wire->outgoing, wire->waiting);
    wire->waiting = 0;
}

static inline void tt_detail_send(tt_detail_wire *wire, const void *bytes, size_t length) {
    if (!bytes || length > sizeof wire->outgoing - wire->waiting) tt_detail_flush(wire);
    if (!bytes || length > sizeof wire->outgoing) {
        tt_detail_send_now(wire, (const char *)bytes, length);
    } else {
        memcpy(wire->outgoing + wire->waiting, bytes, length);
        wire->waiting += length;
    }
}

static inline void tt_detail_send_word(tt_detail_wire *wire, uint64_t word) { tt_detail_send(wire, &word, sizeof word); }

static inline void tt_detail_send_text(tt_detail_wire *wire, const char *text) {
    tt_detail_send_word(wire, text ? strlen(text) : 0);
    if (text) tt_detail_send(wire, text, strlen(text));
}

/* It gives zeros once the connection is lost. */
static inline void tt_detail_receive(tt_detail_wire *wire, void *into, size_t length) {
    tt_detail_flush(wire);
    for (size_t done = 0; done < length && !wire->is_broken;) {
        const ssize_t received = recv(wire->socket, (char *)into + done, length - done, 0);
        if (received > 0) done += (size_t)received;
        else if (received == 0 || errno != EINTR) wire->is_broken = 1;
    }
    if (wire->is_broken) memset(into, 0, length);
}

static inline uint64_t tt_detail_receive_word(tt_detail_wire *wire) {
    uint64_t word;
    tt_detail_receive(wire, &word, sizeof word);
    return word;
}

static inline void tt_detail_describe(tt_detail_wire *wire, const tt_detail_call *call, uint64_t untold) {
    const uint64_t words[] = {
        TT_DETAIL_VERSION, (uint64_t)call->job, (uint64_t)call->line, untold, (uint64_t)(uintptr_t)pthread_self(),
        (uint64_t)(call->test.holds != NULL), call->most_indices, call->count,
    };
    const char *texts[] = {call->file, call->tag, call->test.text, call->arguments};
    tt_detail_send(wire, words, sizeof words);
    for (size_t nth = 0; nth < sizeof texts / sizeof *texts; nth++) tt_detail_send_text(wire, texts[nth]);
    for (size_t nth = 0; nth < call->count; nth++) {
        const tt_tensor *tensor = &call->tensors[nth];
        const size_t rank = tensor->problem ? 0 : tensor->shape.count;
        tt_detail_send_text(wire, tensor->name);
        tt_detail_send_text(wire, tensor->problem);
        tt_detail_send_word(wire, (uint64_t)tensor->dtype);
        tt_detail_send_word(wire, (uint64_t)(tensor->copy != NULL));
        tt_detail_send_word(wire, rank);
        tt_detail_send(wire, tensor->shape.of, rank * sizeof(int64_t));
        tt_detail_send(wire, tensor->strides.of, rank * sizeof(int64_t));
    }
}

typedef struct tt_detail_loan {
    tt_detail_wire *wire;
    tt_dtype dtype;
    /* If it is given, a byte for each element says whether this holds. */
    const tt_detail_test *test;
} tt_detail_loan;

static inline int tt_detail_send_run(void *taker, const char *elements, size_t count) {
    const tt_detail_loan *loan = (const tt_detail_loan *)taker;
    const size_t size = tt_detail_size_of(loan->dtype);
    if (!loan->test || !elements) tt_detail_send(loan->wire, elements, loan->test ? count : count * size);
    for (size_t nth = 0; loan->test && elements && nth < count; nth++) {
        const char is_hit = (char)loan->test->holds(loan->test->function, elements + nth * size, loan->dtype);
        tt_detail_send(loan->wire, &is_hit, 1);
    }
    return loan->wire->is_broken;
}

/* The elements that the helper names, and then a word that says whether any could not be read. */
static inline void tt_detail_lend(tt_detail_wire *wire, const tt_detail_call *call) {
    struct { uint64_t tensor, wants_hits, first, rank; } asked;
    tt_detail_part part;
    memset(&part, 0, sizeof part);
    tt_detail_receive(wire, &asked, sizeof asked);
    if (asked.tensor >= call->count || asked.rank > TT_MAX_RANK || (asked.wants_hits && !call->test.holds)) wire->is_broken = 1;
    if (wire->is_broken) return;
    part.first = (int64_t)asked.first;
    part.shape.count = part.strides.count = (size_t)asked.rank;
    tt_detail_receive(wire, part.shape.of, part.shape.count * sizeof(int64_t));
    tt_detail_receive(wire, part.strides.of, part.shape.count * sizeof(int64_t));

    const tt_tensor *tensor = &call->tensors[asked.tensor];
    tt_detail_loan loan = {wire, tensor->dtype, asked.wants_hits ? &call->test : NULL};
    char *buffer = (char *)malloc(TT_DETAIL_BUFFER_BYTES);
    wire->has_failed = 0;
    if (buffer) tt_detail_walk(tensor, part, buffer, tt_detail_send_run, &loan);
    else tt_detail_send_run(&loan, NULL, (size_t)tt_detail_count(&part.shape));
    free(buffer);
    tt_detail_send_word(wire, (uint64_t)wire->has_failed);
}

/* Through stdio, so that it keeps its place among the program's own lines. */
static inline void tt_detail_write_out(tt_detail_wire *wire) {
    const size_t length = (size_t)tt_detail_receive_word(wire);
    char *text = (char *)malloc(length + 1);
    if (text) tt_detail_receive(wire, text, length);
    else wire->is_broken = 1;
    if (!wire->is_broken) fwrite(text, 1, length, stdout);
    free(text);
}

static inline void tt_detail_store_indices(tt_detail_wire *wire, const tt_detail_call *call) {
    const size_t count = (size_t)tt_detail_receive_word(wire);
    if (!call->indices || count > call->most_indices * call->tensors[0].shape.count) wire->is_broken = 1;
    else tt_detail_receive(wire, call->indices, count * sizeof(int64_t));
}

/* What other threads print must not land on the explorer's screen. */
static inline void tt_detail_hold(tt_detail_wire *wire, int is_held) {
    const int file = is_held ? tt_detail_receive_descriptor(wire->socket) : -1;
    fflush(stdout);
    tt_detail_lock();
    tt_detail_hold_output(file);
    tt_detail_unlock();
    if (file >= 0) close(file);
    tt_detail_send_word(wire, 0);
}

static inline int64_t tt_detail_converse(const tt_detail_call *call, tt_detail_tag *tag) {
    tt_detail_wire wire;
    wire.socket = tt_detail_connect(1);
    wire.is_broken = wire.has_failed = 0;
    wire.waiting = 0;
    if (wire.socket < 0) return -1;
    tt_detail_describe(&wire, call, tag ? __atomic_exchange_n(&tag->untold, 0, __ATOMIC_RELAXED) : 0);
    for (uint64_t asked; (asked = tt_detail_receive_word(&wire)) != TT_DETAIL_DONE;) {
        if (asked == TT_DETAIL_READ) tt_detail_lend(&wire, call);
        else if (asked == TT_DETAIL_WRITE_OUT) tt_detail_write_out(&wire);
        else if (asked == TT_DETAIL_STORE_INDICES) tt_detail_store_indices(&wire, call);
        else if (asked == TT_DETAIL_HOLD || asked == TT_DETAIL_RELEASE) tt_detail_hold(&wire, asked == TT_DETAIL_HOLD);
        else wire.is_broken = 1;
    }
    struct { int64_t result; uint64_t wishes, is_skipped; } done;
    tt_detail_receive(&wire, &done, sizeof done);
    close(wire.socket);
    if (wire.is_broken) {
        /* With no socket left, the program is ending, and has sent the helper away itself. */
        tt_detail_lock();
        if (tt_detail_state_1.socket) tt_detail_give_up("the helper has ended, or the installed `tensor-tui` is too old");
        tt_detail_unlock();
        return -1;
    }
    if (tag && done.is_skipped) __atomic_store_n(&tag->is_skipped, 1, __ATOMIC_RELAXED);
    uint64_t known = __atomic_load_n(&tt_detail_state_1.wishes, __ATOMIC_RELAXED);
    while (known < done.wishes && !__atomic_compare_exchange_n(&tt_detail_state_1.wishes, &known, done.wishes, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) continue;
    return done.result;
}

/* The helper reads the settings. Only whether it need be asked at all is decided here. */
static inline uint64_t tt_detail_wishes(void) {
    uint64_t wishes = __atomic_load_n(&tt_detail_state_1.wishes, __ATOMIC_RELAXED);
    if (wishes) return wishes;
    const char *mode = getenv("TENSOR_TUI");
    uint64_t guess = TT_DETAIL_HAS_SAID;
    if (mode && !strcmp(mode, "off")) guess |= TT_DETAIL_NO_PLAIN | TT_DETAIL_NO_CONDITIONAL;
    else if (mode || getenv("TENSOR_TUI_AGAINST")) guess |= TT_DETAIL_WANTS_CLEAN;
    __atomic_compare_exchange_n(&tt_detail_state_1.wishes, &wishes, guess, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return guess;
}

static inline int tt_detail_is_on(int job) {
    return !(tt_detail_wishes() & (job == TT_DETAIL_BREAK ? TT_DETAIL_NO_PLAIN : TT_DETAIL_NO_CONDITIONAL));
}

static inline int64_t tt_detail_perform(const tt_detail_call *call) {
    const int is_stop = call->job == TT_DETAIL_BREAK || call->job == TT_DETAIL_BREAK_IF;
    tt_detail_tag *tag = is_stop ? tt_detail_find_tag(call->tag ? call->tag : "") : NULL;
    if (tag && __atomic_load_n(&tag->is_skipped, __ATOMIC_RELAXED)) return 0;

    int is_clean = call->job == TT_DETAIL_CHECK || call->job == TT_DETAIL_FIND ||
                   (call->job == TT_DETAIL_BREAK_IF && !(tt_detail_wishes() & TT_DETAIL_WANTS_CLEAN));
    for (size_t nth = 0; nth < call->count; nth++) {
        tt_detail_locate(&call->tensors[nth]);
        is_clean = is_clean && tt_detail_is_clean(&call->tensors[nth], &call->test);
    }
    if (is_clean && tag) __atomic_fetch_add(&tag->untold, 1, __ATOMIC_RELAXED);
    return is_clean ? 0 : tt_detail_converse(call, tag);
}

/* Lets the helper sum up and give the terminal back, before the shell's prompt appears. */
__attribute__((destructor)) static void tt_detail_at_exit(void) {
    enum { PATIENCE_MS = 3000 };
    const uint64_t words[] = {TT_DETAIL_VERSION, TT_DETAIL_EXIT};
    struct pollfd end = {tt_detail_connect(0), POLLIN, 0};
    if (end.fd < 0) return;
    tt_detail_lock();
    if (send(end.fd, words, sizeof words, TT_DETAIL_NO_SIGPIPE) > 0) poll(&end, 1, PATIENCE_MS);
    tt_detail_forget_helper();
    tt_detail_unlock();
    close(end.fd);
}

#define TT_DETAIL_IS_COMPILED 1
#else
#define TT_DETAIL_IS_COMPILED 0
static inline int tt_detail_is_on(int job) { return (void)job, 0; }
static inline int64_t tt_detail_perform(const tt_detail_call *call) { return (void)call, -1; }
#endif

static inline int64_t tt_detail_run(int job, const char *file, int line, const char *tag, tt_detail_test test,
                                    int64_t *indices, size_t most_indices, const char *arguments,
                                    tt_tensor *tensors, size_t count) {
    const tt_detail_call call = {job, file, line, tag, test, arguments, tensors, count, indices, most_indices};
    const int error = errno;
    const int64_t result = tt_detail_perform(&call);
    errno = error;
    return result;
}
