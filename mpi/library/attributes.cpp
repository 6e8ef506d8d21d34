#include "pollab/mpi/library/attributes.hpp"

#include <algorithm>

#include "pollab/mpi/library/process.hpp"

namespace pollab::mpi {

AttributeHolder holder_of(Communicator& comm) {
  return {comm.handle, comm.attributes, HolderKind::communicator};
}

AttributeHolder holder_of(Process& process, MPI_Datatype type) {
  process.type(type);
  return {type, process.type_attributes[type], HolderKind::datatype};
}

Attribute* find_attribute(const Process& process, AttributeHolder holder, int key) {
  static constexpr const char* kinds[] = {"communicators", "datatypes", "windows"};
  if (const HolderKind kind = process.keys.at(key).holders; kind != holder.kind)
    fail(MPI_ERR_KEYVAL, "the key is for {}", kinds[static_cast<std::size_t>(kind)]);
  const auto found = std::ranges::find(holder.attributes, key, &Attribute::key);
  return found != holder.attributes.end() ? &*found : nullptr;
}

void delete_attribute(Process& process, AttributeHolder holder, int key) {
  Attribute* attribute = find_attribute(process, holder, key);
  if (attribute == nullptr) return;
  if (const AttributeKey callbacks = process.keys.at(key); callbacks.erase != nullptr) {
    const int code =
        callbacks.delete_proxy != nullptr
            ? process.call_back(callbacks.delete_proxy, callbacks.erase, holder.handle, key,
                                attribute->form, attribute->value, callbacks.state)
            : process.call_back(callbacks.erase, holder.handle, key,
                                attribute->in_form(POLLAB_AS_POINTER), callbacks.state);
    if (code != MPI_SUCCESS) fail(code, "the attribute's delete function failed");
  }
  std::erase_if(holder.attributes, [key](const Attribute& other) { return other.key == key; });
}

void delete_attributes(Process& process, AttributeHolder holder) {
  while (!holder.attributes.empty())
    delete_attribute(process, holder, holder.attributes.back().key);
}

int copy_attributes(Process& process, AttributeHolder from, AttributeHolder to) {
  // A copy function may change the list.
  for (const Attribute& listed : Attributes{from.attributes}) {
    const AttributeKey callbacks = process.keys.at(listed.key);
    Attribute* attribute = find_attribute(process, from, listed.key);
    if (callbacks.copy == nullptr || attribute == nullptr) continue;
    Attribute copy{listed.key};
    int keep = 0;
    int code = MPI_SUCCESS;
    if (callbacks.copy_proxy != nullptr) {
      copy.form = listed.form;
      code = process.call_back(callbacks.copy_proxy, callbacks.copy, from.handle, listed.key,
                               callbacks.state, listed.form, attribute->value, &copy.value, &keep);
    } else {
      code = process.call_back(callbacks.copy, from.handle, listed.key, callbacks.state,
                               attribute->in_form(POLLAB_AS_POINTER), &copy.value, &keep);
    }
    if (code != MPI_SUCCESS) {
      delete_attributes(process, to);
      return code;
    }
    if (keep != 0) to.attributes.push_back(copy);
  }
  return MPI_SUCCESS;
}

}  // namespace pollab::mpi
