/* What the verbs promise, each case on a device of its own. It runs as one rank. */
#include "rig.h"

static void scatters_and_gathers(void) {
  connect_both(NULL, 7);
  memcpy(a.memory, "abc..defgh", 10);
  struct ibv_sge from[] = {piece(&a, 0, 3), piece(&a, 5, 5)};
  struct ibv_sge into[] = {piece(&b, 0, 6), piece(&b, 100, 6)};
  struct ibv_recv_wr wanted = {5, NULL, into, 2}, *refused_receive;
  CHECK(!ibv_post_recv(b.pair, &wanted, &refused_receive));
  struct ibv_send_wr request = request_of(IBV_WR_SEND_WITH_IMM, 1), *refused;
  request.sg_list = from;
  request.num_sge = 2;
  request.imm_data = 42;
  CHECK(!ibv_post_send(a.pair, &request, &refused));
  EXPECT(b.queue, 5, IBV_WC_SUCCESS);
  CHECK(last.opcode == IBV_WC_RECV && last.byte_len == 8 && last.imm_data == 42);
  CHECK(!strcmp(b.memory, "abcdef") && !strcmp(b.memory + 100, "gh"));
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
}

static void writes_with_immediate_and_inline(void) {
  connect_both(NULL, 7);
  char unregistered[65] = "inline";
  struct ibv_send_wr request = request_of(IBV_WR_RDMA_WRITE_WITH_IMM, 1);
  request.send_flags |= IBV_SEND_INLINE;
  CHECK(!receive(&b, 5, piece(&b, 100, 0)));
  CHECK(post(request, (struct ibv_sge){(uintptr_t)unregistered, 65, 0}) == EINVAL);
  CHECK(!post(request, (struct ibv_sge){(uintptr_t)unregistered, 7, 0}));
  unregistered[0] = 'X';
  EXPECT(b.queue, 5, IBV_WC_SUCCESS);
  CHECK(last.opcode == IBV_WC_RECV_RDMA_WITH_IMM && !strcmp(b.memory, "inline"));
}

static void completes_reads_and_atomics_in_order(void) {
  connect_both(NULL, 7);
  uint64_t *word = (uint64_t*)b.memory, *seen = (uint64_t*)a.memory;
  *word = 10;
  struct ibv_send_wr add = request_of(IBV_WR_ATOMIC_FETCH_AND_ADD, 1);
  struct ibv_send_wr swap = request_of(IBV_WR_ATOMIC_CMP_AND_SWP, 2);
  add.wr.atomic.compare_add = 5;
  swap.wr.atomic.compare_add = 15;
  swap.wr.atomic.swap = 99;
  CHECK(!post(add, piece(&a, 0, 8)) && !post(swap, piece(&a, 8, 8)));
  swap.wr_id = 3;
  swap.wr.atomic.swap = 1;
  CHECK(!post(swap, piece(&a, 16, 8)) && !post(request_of(IBV_WR_RDMA_READ, 4), piece(&a, 24, 8)));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 5), piece(&a, 0, 0)));
  for (uint64_t id = 1; id <= 5; ++id) EXPECT(a.queue, id, IBV_WC_SUCCESS);
  CHECK(seen[0] == 10 && seen[1] == 15 && seen[2] == 99 && seen[3] == 99);
}

static void fences_a_send_behind_a_read(void) {
  connect_both(NULL, 7);
  strcpy(b.memory, "fetched");
  struct ibv_send_wr echo = request_of(IBV_WR_SEND, 2);
  echo.send_flags |= IBV_SEND_FENCE;
  CHECK(!receive(&b, 5, piece(&b, 100, 8)));
  CHECK(!post(request_of(IBV_WR_RDMA_READ, 1), piece(&a, 0, 8)) && !post(echo, piece(&a, 0, 8)));
  EXPECT(b.queue, 5, IBV_WC_SUCCESS);
  CHECK(!strcmp(b.memory + 100, "fetched"));
}

static void frees_entries_only_when_a_completion_is_polled(void) {
  connect_both(NULL, 7);
  struct ibv_send_wr quiet = request_of(IBV_WR_RDMA_WRITE, 0);
  quiet.send_flags = 0;
  for (int count = 1; count < depth; ++count) CHECK(!post(quiet, piece(&a, 0, 8)));
  CHECK(stays_empty(a.queue) && !post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, 8)));
  usleep(100);
  CHECK(post(quiet, piece(&a, 0, 8)) == ENOMEM);
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
  for (int count = 0; count < depth; ++count) CHECK(!post(quiet, piece(&a, 0, 8)));
  for (int count = 0; count < depth; ++count) CHECK(!receive(&b, 0, piece(&b, 0, 8)));
  CHECK(receive(&b, 0, piece(&b, 0, 8)) == ENOMEM);
}

static void posts_a_batch_whole_or_not_at_all(void) {
  connect_both(NULL, 7);
  struct ibv_qp_ex* pair = ibv_qp_to_qp_ex(a.pair);
  for (int count = depth + 1; count >= depth; --count) {
    ibv_wr_start(pair);
    for (int place = 0; place < count; ++place) {
      char letter = (char)('a' + place);
      pair->wr_id = place;
      pair->wr_flags = place == count - 1 ? IBV_SEND_SIGNALED : 0;
      ibv_wr_rdma_write(pair, b.region->rkey, (uintptr_t)b.memory + place);
      ibv_wr_set_inline_data(pair, &letter, 1);
    }
    CHECK(ibv_wr_complete(pair) == (count > depth ? ENOMEM : 0));
  }
  EXPECT(a.queue, depth - 1, IBV_WC_SUCCESS);
  CHECK(!strcmp(b.memory, "abcdefgh"));
}

static void fails_a_bad_local_key_in_its_turn(void) {
  connect_both(NULL, 7);
  struct ibv_sge stray = piece(&a, sizeof a.memory - 4, 8);
  CHECK(!receive(&a, 9, piece(&a, 0, 8)));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, 8)));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 2), stray));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 3), piece(&a, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
  EXPECT(a.queue, 2, IBV_WC_LOC_PROT_ERR);
  EXPECT(a.queue, 3, IBV_WC_WR_FLUSH_ERR);
  EXPECT(a.queue, 9, IBV_WC_WR_FLUSH_ERR);
  CHECK(state_of(&a) == IBV_QPS_ERR && state_of(&b) == IBV_QPS_RTS);
}

static void expect_refused_write(uint32_t key) {
  struct ibv_send_wr request = request_of(IBV_WR_RDMA_WRITE, 1);
  request.wr.rdma.rkey = key;
  a.memory[0] = 1;
  CHECK(!post(request, piece(&a, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_REM_ACCESS_ERR);
  CHECK(next_event() == IBV_EVENT_QP_ACCESS_ERR && state_of(&b) == IBV_QPS_ERR && !b.memory[0]);
}

static void refuses_a_write_without_the_right(void) {
  connect_both(NULL, 7);
  CHECK(!ibv_reg_mr(domain, b.memory, 8, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
  CHECK(!ibv_reg_mr(domain, (void*)4096, 8, 0) && errno == EFAULT);
  expect_refused_write(ibv_reg_mr(domain, b.memory, 8, IBV_ACCESS_REMOTE_READ)->rkey);
}

static void refuses_a_key_of_another_domain(void) {
  connect_both(NULL, 7);
  const int rights = IBV_ACCESS_LOCAL_WRITE | remote_rights;
  expect_refused_write(ibv_reg_mr(ibv_alloc_pd(context), b.memory, 8, rights)->rkey);
}

static void refuses_a_stale_key(void) {
  connect_both(NULL, 7);
  const uint32_t key = b.region->rkey;
  CHECK(!ibv_dereg_mr(b.region));
  b.region = ibv_reg_mr(domain, b.memory, 8, IBV_ACCESS_LOCAL_WRITE | remote_rights);
  expect_refused_write(key);
}

static void fails_both_ends_of_a_send_that_is_too_long(void) {
  connect_both(NULL, 7);
  CHECK(!receive(&b, 5, piece(&b, 0, 7)) && !receive(&b, 6, piece(&b, 0, 8)));
  CHECK(!post(request_of(IBV_WR_SEND, 1), piece(&a, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_REM_INV_REQ_ERR);
  EXPECT(b.queue, 5, IBV_WC_LOC_LEN_ERR);
  EXPECT(b.queue, 6, IBV_WC_WR_FLUSH_ERR);
}

static void waits_for_a_receive(void) {
  connect_both(NULL, 7);
  CHECK(!post(request_of(IBV_WR_SEND, 1), piece(&a, 0, 8)) && stays_empty(a.queue));
  CHECK(!receive(&b, 5, piece(&b, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
}

static void gives_up_on_a_receiver_that_is_not_ready(void) {
  connect_both(NULL, 1);
  CHECK(!post(request_of(IBV_WR_SEND, 1), piece(&a, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_RNR_RETRY_EXC_ERR);
}

static void gives_up_on_a_lost_peer_and_starts_again(void) {
  connect_both(NULL, 7);
  CHECK(!change(&b, (struct ibv_qp_attr){.qp_state = IBV_QPS_RESET}, 0));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, 8)));
  EXPECT(a.queue, 1, IBV_WC_RETRY_EXC_ERR);
  CHECK(!change(&a, (struct ibv_qp_attr){.qp_state = IBV_QPS_RESET}, 0));
  connect_end(&a, &b, 7);
  connect_end(&b, &a, 7);
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 2), piece(&a, 0, 8)));
  EXPECT(a.queue, 2, IBV_WC_SUCCESS);
}

static void flushes_only_what_has_not_been_accepted(void) {
  connect_both(NULL, 7);
  struct ibv_send_wr done = request_of(IBV_WR_RDMA_WRITE, 1), held = request_of(IBV_WR_SEND, 2);
  done.send_flags = held.send_flags = 0;
  CHECK(!post(done, piece(&a, 0, 8)) && !post(held, piece(&a, 0, 8)) && stays_empty(a.queue));
  CHECK(!change(&a, (struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, 0));
  EXPECT(a.queue, 2, IBV_WC_WR_FLUSH_ERR);
  CHECK(!receive(&b, 5, piece(&b, 0, 8)) && stays_empty(b.queue));
}

static void keeps_to_the_state_machine(void) {
  make_end(&a, IBV_QPT_RC, NULL);
  make_end(&b, IBV_QPT_RC, NULL);
  CHECK(post(request_of(IBV_WR_SEND, 1), piece(&a, 0, 8)) == EINVAL);
  CHECK(receive(&a, 1, piece(&a, 0, 8)) == EINVAL);
  CHECK(change(&a, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, 0) == EINVAL);
  CHECK(change(&a, (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT, .port_num = 1}, IBV_QP_PORT) ==
        EINVAL);
  CHECK(ibv_destroy_cq(a.queue) == EBUSY && ibv_dealloc_pd(domain) == EBUSY);
  CHECK(!ibv_destroy_qp(a.pair) && !ibv_destroy_cq(a.queue));
}

static void raises_the_events_of_a_shared_queue(void) {
  struct ibv_srq* shared = ibv_create_srq(domain, &(struct ibv_srq_init_attr){.attr = {4, 1, 0}});
  connect_both(shared, 7);
  for (uint64_t id = 0; id < 3; ++id) {
    struct ibv_recv_wr request = {.wr_id = id}, *refused;
    CHECK(!ibv_post_srq_recv(shared, &request, &refused));
  }
  CHECK(!ibv_modify_srq(shared, &(struct ibv_srq_attr){.srq_limit = 2}, IBV_SRQ_LIMIT));
  for (uint64_t id = 0; id < 2; ++id) {
    CHECK(stays_unreadable(context->async_fd));
    CHECK(!post(request_of(IBV_WR_SEND, 1), piece(&a, 0, 0)));
    EXPECT(b.queue, id, IBV_WC_SUCCESS);
  }
  CHECK(next_event() == IBV_EVENT_SRQ_LIMIT_REACHED);
  CHECK(!change(&b, (struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, 0));
  CHECK(next_event() == IBV_EVENT_QP_LAST_WQE_REACHED && stays_empty(b.queue));
}

static void wakes_only_for_what_is_solicited(void) {
  connect_both(NULL, 7);
  struct ibv_cq* woken = NULL;
  void* owner = NULL;
  struct ibv_send_wr request = request_of(IBV_WR_SEND, 1);
  CHECK(!receive(&b, 5, piece(&b, 0, 8)) && !receive(&b, 6, piece(&b, 0, 8)));
  CHECK(!ibv_req_notify_cq(b.queue, 1) && !post(request, piece(&a, 0, 8)));
  CHECK(stays_unreadable(channel->fd));
  request.send_flags |= IBV_SEND_SOLICITED;
  CHECK(!post(request, piece(&a, 0, 8)) && !ibv_get_cq_event(channel, &woken, &owner));
  CHECK(woken == b.queue && owner == &b);
  fcntl(channel->fd, F_SETFL, O_NONBLOCK);
  CHECK(ibv_get_cq_event(channel, &woken, &owner) == -1 && errno == EAGAIN);
}

static void reports_an_overrun(void) {
  connect_both(NULL, 7);
  CHECK(!ibv_resize_cq(a.queue, 1));
  for (int count = 0; count <= a.queue->cqe; ++count)
    CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, 8)));
  CHECK(next_event() == IBV_EVENT_CQ_ERR);
}

static void delivers_datagrams_by_key(void) {
  make_datagram_end(&a);
  make_datagram_end(&b);
  struct ibv_send_wr request = request_of(IBV_WR_SEND, 1);
  path.is_global = 1;
  CHECK(!ibv_query_gid(context, 1, 0, &path.grh.dgid));
  request.wr.ud.ah = ibv_create_ah(domain, &path);
  request.wr.ud.remote_qpn = b.pair->qp_num;
  request.wr.ud.remote_qkey = datagram_key + 1;
  strcpy(a.memory, "hello");
  CHECK(!receive(&b, 5, piece(&b, 0, 64)) && !post(request, piece(&a, 0, 6)));
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
  CHECK(stays_empty(b.queue));

  request.wr.ud.remote_qkey = datagram_key;
  CHECK(!post(request, piece(&a, 0, 6)));
  EXPECT(b.queue, 5, IBV_WC_SUCCESS);
  CHECK(last.byte_len == 46 && last.src_qp == a.pair->qp_num && last.slid == path.dlid);
  CHECK((last.wc_flags & IBV_WC_GRH) && !strcmp(b.memory + 40, "hello"));
  EXPECT(a.queue, 1, IBV_WC_SUCCESS);
  CHECK(!post(request, piece(&a, 0, 4097)));
  EXPECT(a.queue, 1, IBV_WC_LOC_LEN_ERR);
}

int main(void) {
  void (*const cases[])(void) = {scatters_and_gathers,
                                 writes_with_immediate_and_inline,
                                 completes_reads_and_atomics_in_order,
                                 fences_a_send_behind_a_read,
                                 frees_entries_only_when_a_completion_is_polled,
                                 posts_a_batch_whole_or_not_at_all,
                                 fails_a_bad_local_key_in_its_turn,
                                 refuses_a_write_without_the_right,
                                 refuses_a_key_of_another_domain,
                                 refuses_a_stale_key,
                                 fails_both_ends_of_a_send_that_is_too_long,
                                 waits_for_a_receive,
                                 gives_up_on_a_receiver_that_is_not_ready,
                                 gives_up_on_a_lost_peer_and_starts_again,
                                 flushes_only_what_has_not_been_accepted,
                                 keeps_to_the_state_machine,
                                 raises_the_events_of_a_shared_queue,
                                 wakes_only_for_what_is_solicited,
                                 reports_an_overrun,
                                 delivers_datagrams_by_key};
  const size_t count = sizeof cases / sizeof *cases;
  for (size_t index = 0; index < count; ++index) {
    open_device(ibv_get_device_list(NULL)[0]);
    cases[index]();
  }
  printf("%zu cases passed\n", count);
  return 0;
}
