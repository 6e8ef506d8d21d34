// Polls an empty queue as often as its argument says, and then gives up and sleeps.
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char** words) {
  struct ibv_context* device = ibv_open_device(ibv_get_device_list(NULL)[0]);
  struct ibv_cq* queue = ibv_create_cq(device, 1, NULL, NULL, 0);
  struct ibv_wc completion;
  for (int polls = atoi(words[count - 1]); polls > 0; --polls) ibv_poll_cq(queue, 1, &completion);
  return usleep(1);
}
