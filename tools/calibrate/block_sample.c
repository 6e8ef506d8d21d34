// A progress pass such as MPI libraries have: through a table of transports, over a set of rings,
// and for one message in a while, along the posted receives. It is compiled twice: plain, to be
// timed, and with the flags of `pollab device-flags`, to count its basic blocks.
#include <stddef.h>
#include <stdint.h>

enum { ring_count = 32, receive_count = 4, passes_per_message = 8, transport_count = 2 };

struct ring {
  volatile uint32_t* head;
  uint32_t credits;
};

struct receive {
  struct receive* next;
  uint32_t source;
  uint32_t completions;
};

struct sample {
  int (*volatile transports[transport_count])(struct sample*);
  struct ring* polled[ring_count];
  struct ring rings[ring_count];
  struct receive receives[receive_count];
  volatile uint32_t completion;
  volatile uint32_t slots[ring_count][16];
};

__attribute__((noinline)) static int match(struct sample* sample, uint32_t source) {
  for (struct receive* receive = sample->receives; receive != NULL; receive = receive->next) {
    if (receive->source != source % receive_count) continue;
    ++receive->completions;
    return 1;
  }
  return 0;
}

static int poll_rings(struct sample* sample) {
  int found = 0;
  for (uint32_t source = 0; source < ring_count; ++source) {
    struct ring* ring = sample->polled[source];
    if (ring == NULL || *ring->head == 0) continue;
    *ring->head = 0;
    if (++ring->credits > ring_count) ring->credits = 0;
    found += match(sample, source);
  }
  return found;
}

static int poll_completions(struct sample* sample) {
  return sample->completion == 0 ? 0 : match(sample, sample->completion);
}

int POLLAB_SAMPLE_NAME(uint32_t passes) {
  struct sample sample = {.transports = {poll_rings, poll_completions}};
  for (uint32_t at = 0; at < ring_count; ++at) {
    sample.rings[at].head = sample.slots[at];
    sample.polled[at] = &sample.rings[at];
  }
  for (uint32_t at = 0; at < receive_count; ++at) {
    sample.receives[at].source = at;
    sample.receives[at].next = at + 1 < receive_count ? &sample.receives[at + 1] : NULL;
  }
  int found = 0;
  for (uint32_t pass = 0; pass < passes; ++pass) {
    if (pass % passes_per_message == 0) sample.slots[pass / passes_per_message % ring_count][0] = 1;
    for (int at = 0; at < transport_count; ++at) found += sample.transports[at](&sample);
  }
  return found;
}
