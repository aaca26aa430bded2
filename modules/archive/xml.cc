#include "modules/archive/xml.h"

#include <expat.h>

#include <charconv>
#include <exception>
#include <memory>

#include "modules/archive/zip.h"
#include "storage/base/words.h"
#include "storage/data/memory_guard.h"

namespace tenon {
namespace {

constexpr size_t kXmlBlockBytes = 64 * kKiB;
constexpr size_t kLongestTagBytes = kMiB;
constexpr size_t kMostXmlDepth = 100;

// The XML of real sheets packs to between a fifth and a fiftieth.
constexpr uint64_t MostXmlBytes(uint64_t workbook_bytes) { return 64 * kMiB + 250 * workbook_bytes; }

class XmlParse {
 public:
  explicit XmlParse(XmlHandler& handler) : handler_(handler) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), OnStart, OnEnd);
    XML_SetCharacterDataHandler(parser_.get(), OnText);
    XML_SetStartDoctypeDeclHandler(parser_.get(), OnDoctype);
  }
  XmlParse(const XmlParse&) = delete;
  XmlParse& operator=(const XmlParse&) = delete;

  // Returns what is wrong with the XML, or nothing.
  std::optional<std::string> Run(InputStream& xml) {
    for (size_t got = 1, stalled_bytes = 0; got > 0;) {
      PollMemory();
      char* const room = static_cast<char*>(XML_GetBuffer(parser_.get(), kXmlBlockBytes));
      if (room == nullptr) throw std::bad_alloc();
      got = xml.Read({room, kXmlBlockBytes});
      const XML_Status status = XML_ParseBuffer(parser_.get(), static_cast<int>(got), got == 0 ? 1 : 0);
      if (failure_) return Failure();
      if (handler_.has_enough) break;
      if (status != XML_STATUS_OK) return XML_ErrorString(XML_GetErrorCode(parser_.get()));
      stalled_bytes = std::exchange(progressed_, false) ? 0 : stalled_bytes + got;
      if (stalled_bytes > kLongestTagBytes) return "a tag is longer than " + FormatBytes(kLongestTagBytes);
    }
    return std::nullopt;
  }

 private:
  std::string Failure() const {
    try {
      std::rethrow_exception(failure_);
    } catch (const Error& error) {
      if (!error.where().empty()) throw;
      return error.what();
    }
  }

  // An exception may not cross expat, which may also make a few more calls once it is stopped.
  template <typename Event>
  static void Handle(void* self, Event event) noexcept {
    XmlParse& parse = *static_cast<XmlParse*>(self);
    if (parse.stopped_) return;
    parse.progressed_ = true;
    try {
      event(parse);
      parse.stopped_ = parse.handler_.has_enough;
    } catch (...) {
      parse.failure_ = std::current_exception();
      parse.stopped_ = true;
    }
    if (parse.stopped_) XML_StopParser(parse.parser_.get(), XML_FALSE);
  }

  static void OnStart(void* self, const char* name, const char** attributes) {
    Handle(self, [=](XmlParse& parse) {
      if (++parse.depth_ > kMostXmlDepth) throw Error("elements are nested over {} deep", kMostXmlDepth);
      parse.handler_.Start({LocalName(name), attributes});
    });
  }

  static void OnEnd(void* self, const char* name) {
    Handle(self, [=](XmlParse& parse) {
      --parse.depth_;
      parse.handler_.End(LocalName(name));
    });
  }

  static void OnText(void* self, const char* text, int size) {
    Handle(self, [=](XmlParse& parse) { parse.handler_.Text({text, static_cast<size_t>(size)}); });
  }

  static void OnDoctype(void* self, const char* /*name*/, const char* /*system*/, const char* /*id*/,
                        int /*has_subset*/) {
    Handle(self, [](XmlParse& /*parse*/) { throw Error("it has a DOCTYPE, which a workbook may not have"); });
  }

  XmlHandler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::exception_ptr failure_;
  size_t depth_ = 0;
  bool stopped_ = false;
  bool progressed_ = false;
};

}  // namespace

std::string_view XmlTag::operator[](std::string_view attribute) const {
  for (const char* const* pair = attributes; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == attribute && !std::string_view(pair[0]).starts_with("xmlns:")) return pair[1];
  }
  return {};
}

void ParseXml(const ZipFile& workbook, const ZipMember& part, XmlHandler& handler) {
  if (part.bytes > MostXmlBytes(workbook.bytes->size())) {
    throw Error("the workbook would expand from {} to {}, far more than a spreadsheet does",
                FormatBytes(workbook.bytes->size()), FormatBytes(part.bytes))
        .At(workbook.name)
        .Help("if you trust it, save the sheet as CSV");
  }
  const std::unique_ptr<InputStream> xml = OpenZipMember(workbook, part);
  if (const std::optional<std::string> fault = XmlParse(handler).Run(*xml))
    throw DamagedWorkbook(workbook, fmt::format("in {}, {}", Printable(part.name), *fault));
}

Error DamagedWorkbook(const ZipFile& workbook, std::string_view cause) {
  return Error("the workbook is damaged: {}", cause)
      .At(workbook.name)
      .Help("get the file again, or open it in a spreadsheet and save it anew");
}

std::optional<uint32_t> ParseIndex(std::string_view text) {
  uint32_t index = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), index);
  return failure == std::errc() && end == text.end() ? std::optional(index) : std::nullopt;
}

}  // namespace tenon
