#include "pollab/mpi/replay/otf2/archive.hpp"

#include <fmt/core.h>
#include <otf2/otf2.h>

#include <exception>
#include <iterator>

#include "pollab/engine/errors.hpp"

namespace pollab::trace::otf2 {
namespace {

using Type = Record::Type;

/// The library would print each error itself, at every level that it passes.
OTF2_ErrorCode keep_quiet(void* /*data*/, const char* /*file*/, std::uint64_t /*line*/,
                          const char* /*function*/, OTF2_ErrorCode code, const char* /*format*/,
                          va_list /*arguments*/) {
  return code;
}

void check_step(bool succeeded, const char* what) {
  if (!succeeded) throw InputError{fmt::format("OTF2 cannot read {}; is the archive whole?", what)};
}

struct DefinitionsRead {
  Definitions& kept;
  std::map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_RegionRef, OTF2_StringRef> region_names;
};

DefinitionsRead& definitions_at(void* data) {
  return *static_cast<DefinitionsRead*>(data);
}

void set_callbacks(OTF2_GlobalDefReaderCallbacks* callbacks) {
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      callbacks, [](void* data, std::uint64_t resolution, auto...) {
        definitions_at(data).kept.ticks_per_second = resolution;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      callbacks, [](void* data, OTF2_StringRef self, const char* text) {
        if (std::string_view{text}.starts_with("MPI_")) definitions_at(data).strings[self] = text;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      callbacks, [](void* data, OTF2_RegionRef self, OTF2_StringRef name, OTF2_StringRef,
                    OTF2_StringRef, OTF2_RegionRole, OTF2_Paradigm paradigm, auto...) {
        // A function of the program's may have a name like MPI's.
        if (paradigm != OTF2_PARADIGM_COMPILER) definitions_at(data).region_names[self] = name;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks, [](void* data, OTF2_LocationRef self, OTF2_StringRef, OTF2_LocationType,
                    std::uint64_t records, OTF2_LocationGroupRef group) {
        definitions_at(data).kept.locations[self] = {records, group};
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      callbacks, [](void* data, OTF2_GroupRef self, OTF2_StringRef, OTF2_GroupType type,
                    OTF2_Paradigm paradigm, OTF2_GroupFlag flags, std::uint32_t count,
                    const std::uint64_t* members) {
        Definitions& kept = definitions_at(data).kept;
        if (paradigm != OTF2_PARADIGM_MPI) return OTF2_CALLBACK_SUCCESS;
        if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) kept.ranks.assign(members, members + count);
        if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF)
          kept.groups[self] = {{members, members + count},
                               (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      callbacks, [](void* data, OTF2_CommRef self, OTF2_StringRef, OTF2_GroupRef group, auto...) {
        definitions_at(data).kept.comms[self] = group;
        return OTF2_CALLBACK_SUCCESS;
      });
}

struct RecordsRead {
  const std::function<void(const Record&)>& take;
  /// No exception may pass through the library.
  std::exception_ptr failure;
};

/// `fill` makes a Record of the arguments that are the kind's own, or nothing.
template <auto fill, class... Own>
OTF2_CallbackCode on_record(OTF2_LocationRef /*location*/, OTF2_TimeStamp time,
                            std::uint64_t position, void* data, OTF2_AttributeList* /*attributes*/,
                            Own... own) {
  RecordsRead& reading = *static_cast<RecordsRead*>(data);
  std::optional<Record> record = fill(own...);
  if (!record) return OTF2_CALLBACK_SUCCESS;
  record->time = time;
  record->position = static_cast<std::int64_t>(position);
  try {
    reading.take(*record);
    return OTF2_CALLBACK_SUCCESS;
  } catch (...) {
    reading.failure = std::current_exception();
    return OTF2_CALLBACK_INTERRUPT;
  }
}

template <Type type>
Record region_record(OTF2_RegionRef region) {
  return {.type = type, .region = region};
}

template <Type type>
Record request_record(std::uint64_t request) {
  return {.type = type, .request = request};
}

template <Type type>
Record message_record(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag,
                      std::uint64_t bytes) {
  return {.type = type, .comm = comm, .peer = peer, .tag = tag, .sent_bytes = bytes};
}

template <Type type>
Record started_message_record(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag,
                              std::uint64_t bytes, std::uint64_t request) {
  Record record = message_record<type>(peer, comm, tag, bytes);
  record.request = request;
  return record;
}

std::optional<Record> collective_record(OTF2_CollectiveOp code, OTF2_CommRef comm,
                                        std::uint32_t root, std::uint64_t sent,
                                        std::uint64_t received) {
  // In the order of OTF2's numbers.
  constexpr Operation operations[] = {Operation::barrier,
                                      Operation::bcast,
                                      Operation::gather,
                                      Operation::gatherv,
                                      Operation::scatter,
                                      Operation::scatterv,
                                      Operation::allgather,
                                      Operation::allgatherv,
                                      Operation::alltoall,
                                      Operation::alltoallv,
                                      Operation::alltoallv,
                                      Operation::allreduce,
                                      Operation::reduce,
                                      Operation::reduce_scatter,
                                      Operation::scan,
                                      Operation::exscan,
                                      Operation::reduce_scatter_block};
  static_assert(std::size(operations) == OTF2_COLLECTIVE_OP_CREATE_HANDLE);
  if (code == OTF2_COLLECTIVE_OP_CREATE_HANDLE) return Record{.type = Type::making, .comm = comm};
  if (code >= std::size(operations)) return std::nullopt;
  return Record{.type = Type::collective,
                .comm = comm,
                .peer = root,
                .operation = operations[code],
                .sent_bytes = sent,
                .received_bytes = received};
}

std::optional<Record> started_collective_record(OTF2_CollectiveOp code, OTF2_CommRef comm,
                                                std::uint32_t root, std::uint64_t sent,
                                                std::uint64_t received, std::uint64_t request) {
  std::optional<Record> record = collective_record(code, comm, root, sent, received);
  if (record) record->request = request;
  return record;
}

Record flush_record(OTF2_TimeStamp until) {
  return {.type = Type::flush, .until = until};
}

std::optional<Record> switch_record(OTF2_MeasurementMode mode) {
  if (mode != OTF2_MEASUREMENT_OFF) return std::nullopt;
  return Record{.type = Type::tracing_off};
}

void set_callbacks(OTF2_EvtReaderCallbacks* all) {
  OTF2_EvtReaderCallbacks_SetEnterCallback(all, on_record<region_record<Type::enter>>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(all, on_record<region_record<Type::leave>>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(all, on_record<message_record<Type::send>>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(all, on_record<message_record<Type::receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(all, on_record<started_message_record<Type::send>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(all,
                                              on_record<started_message_record<Type::receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(
      all, on_record<request_record<Type::send_complete>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(
      all, on_record<request_record<Type::receive_started>>);
  OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(all, on_record<request_record<Type::tested>>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(
      all, on_record<request_record<Type::cancelled>>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(all, on_record<collective_record>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
      all, on_record<request_record<Type::collective_started>>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      all, on_record<started_collective_record>);
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(all, on_record<flush_record>);
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(all, on_record<switch_record>);
}

}  // namespace

Archive::Archive(const std::filesystem::path& anchor)
    : reader_(nullptr, [](OTF2_Reader* reader) { OTF2_Reader_Close(reader); }) {
  OTF2_Error_RegisterCallback(keep_quiet, nullptr);
  check_step(is_regular_file(anchor), "its anchor file");
  reader_.reset(OTF2_Reader_Open(anchor.c_str()));
  check_step(reader_ && OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get()) == OTF2_SUCCESS,
             "its anchor file");
  read_definitions();
  for (const auto& [location, described] : definitions.locations)
    OTF2_Reader_SelectLocation(reader_.get(), location);
  // An archive need not have definitions for each location.
  OTF2_Reader_OpenDefFiles(reader_.get());
  check_step(OTF2_Reader_OpenEvtFiles(reader_.get()) == OTF2_SUCCESS, "its events");
}

void Archive::read_definitions() {
  OTF2_GlobalDefReader* from = OTF2_Reader_GetGlobalDefReader(reader_.get());
  check_step(from != nullptr, "its definitions");
  DefinitionsRead reading{definitions};
  OTF2_GlobalDefReaderCallbacks* callbacks = OTF2_GlobalDefReaderCallbacks_New();
  set_callbacks(callbacks);
  OTF2_Reader_RegisterGlobalDefCallbacks(reader_.get(), from, callbacks, &reading);
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
  std::uint64_t count = 0;
  std::uint64_t promised = 0;
  OTF2_Reader_GetNumberOfGlobalDefinitions(reader_.get(), &promised);
  check_step(OTF2_Reader_ReadAllGlobalDefinitions(reader_.get(), from, &count) == OTF2_SUCCESS &&
                 count >= promised && definitions.ticks_per_second > 0,
             "its definitions");
  OTF2_Reader_CloseGlobalDefReader(reader_.get(), from);
  for (const auto& [region, name] : reading.region_names) {
    if (reading.strings.contains(name)) definitions.regions[region] = reading.strings[name];
  }
  std::erase_if(definitions.comms,
                [&](const auto& comm) { return !definitions.groups.contains(comm.second); });
}

void Archive::read(std::uint64_t location, std::int32_t rank,
                   const std::function<void(const Record&)>& take) {
  OTF2_Reader* reader = reader_.get();
  OTF2_EvtReader* from = OTF2_Reader_GetEvtReader(reader, location);
  if (from == nullptr) Place{rank, 1}.refuse(fmt::format("OTF2 cannot read {}.evt", location));
  std::uint64_t count = 0;
  // These translate the location's own numbers of regions and communicators.
  if (OTF2_DefReader* own = OTF2_Reader_GetDefReader(reader, location)) {
    if (OTF2_Reader_ReadAllLocalDefinitions(reader, own, &count) != OTF2_SUCCESS)
      Place{rank, 1}.refuse(fmt::format("OTF2 cannot read {}.def", location));
    OTF2_Reader_CloseDefReader(reader, own);
  }

  RecordsRead reading{take};
  OTF2_EvtReaderCallbacks* callbacks = OTF2_EvtReaderCallbacks_New();
  set_callbacks(callbacks);
  OTF2_Reader_RegisterEvtCallbacks(reader, from, callbacks, &reading);
  OTF2_EvtReaderCallbacks_Delete(callbacks);
  count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, from, &count);
  OTF2_Reader_CloseEvtReader(reader, from);
  if (reading.failure) std::rethrow_exception(reading.failure);
  const std::uint64_t promised = definitions.locations[location].records;
  if (code == OTF2_SUCCESS && (count >= promised || promised == OTF2_UNDEFINED_UINT64)) return;
  Place{rank, static_cast<std::int64_t>(count) + 1}.refuse(fmt::format(
      "{}.evt is truncated or damaged here, and should hold {} events", location, promised));
}

}  // namespace pollab::trace::otf2
