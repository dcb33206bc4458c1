// Works out the standardised uptake value by body weight, SUVbw = activity concentration * weight / dose,
// where the dose has decayed to the time that the values refer to. It follows QIBA's "Standardized Uptake
// Value: vendor-neutral pseudo-code" and the IBSI's reference objects.
#include <chrono>
#include <numbers>

#include "io/dicom/dcmtk/private_tags.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

constexpr double day = 86400;

double required(Attributes item, const DcmTagKey& tag) {
  const double value = item.number(tag);
  if (!(value > 0 && value < 1e30)) fail<InputError>("SUV needs its {}", DcmTag(tag).getTagName());
  return value;
}

/// A time of day, with the date if the file gives one. Both are in seconds.
struct Moment {
  double time;
  std::optional<double> date;
};

std::optional<Moment> moment_of(const std::string& date, std::string time) {
  std::erase(time, ':');
  time = time.substr(0, time.find_first_of("+-"));
  if (time.size() < 4) return {};
  const auto part = [](const std::string& text, std::size_t at, std::size_t size) {
    return at < text.size() ? parse_number(text.substr(at, size)).value_or(0) : 0;
  };
  Moment moment{3600 * part(time, 0, 2) + 60 * part(time, 2, 2) + part(time, 4, 9), {}};
  const auto whole = [&](std::size_t at, std::size_t size) { return static_cast<int>(part(date, at, size)); };
  if (const auto calendar = std::chrono::year(whole(0, 4)) / whole(4, 2) / whole(6, 2); calendar.ok())
    moment.date = day * static_cast<double>(std::chrono::sys_days(calendar).time_since_epoch().count());
  return moment;
}

std::optional<Moment> moment_of(const std::string& both) {
  return both.size() > 8 ? moment_of(both.substr(0, 8), both.substr(8)) : std::nullopt;
}

class Scan {
 public:
  explicit Scan(Attributes main)
      : main_(main), drug_(main.first(DCM_RadiopharmaceuticalInformationSequence)) {}

  double factor(const FunctionalGroups& groups, const std::string& unit) const {
    if (unit == "SUVbw") return 1;
    if (unit == "Bq/ml") return grams() / decayed_dose(groups);
    if (unit == "SUVbsa") {
      // Du Bois's formula, in cm2.
      return grams() / (71.84 * std::pow(grams() / 1000, 0.425) * std::pow(centimetres(), 0.725));
    }
    if (unit.starts_with("SUV")) return grams() / 1000 / lean_kilograms(unit);
    if (unit == "counts") {
      // Philips gives a factor to SUV, or one to Bq/ml.
      if (const double scale = private_number(philips::suv_scale); scale > 0) return scale;
      if (const double scale = private_number(philips::activity_scale); scale > 0)
        return scale * grams() / decayed_dose(groups);
    }
    fail<InputError>("SUV cannot be worked out from values {}", unit.empty() ? "with no unit" : "in " + unit);
  }

 private:
  /// Anonymisers often keep PET's private attributes and drop their creator, which leaves them in block 10.
  std::string private_text(const PrivateTag& tag) const {
    std::string text = main_.text(main_.locate(tag));
    if (!text.empty() || main_.element({tag.group, 0x10}) != nullptr) return text;
    const DcmTagKey usual(tag.group, 0x1000 | tag.element);
    const DcmElement* found = main_.element(usual);
    if (found == nullptr || found->getTag().getVR().isaString()) return main_.text(usual);
    const std::vector<std::uint16_t> words = main_.words(usual);
    const std::string raw(reinterpret_cast<const char*>(words.data()), 2 * words.size());
    return raw.substr(0, raw.find('\0'));
  }

  double private_number(const PrivateTag& tag) const { return parse_number(private_text(tag)).value_or(0); }

  // Weights are typed in grams, sizes in centimetres and doses in megabecquerels often enough, and no real
  // value can be mistaken for another.
  double grams() const {
    const double weight = required(main_, DCM_PatientWeight);
    return weight < 1000 ? 1000 * weight : weight;
  }

  double centimetres() const {
    const double size = required(main_, DCM_PatientSize);
    return size < 3 ? 100 * size : size;
  }

  double becquerels() const {
    const double dose = required(drug_, DCM_RadionuclideTotalDose);
    return dose < 1e4 ? 1e6 * dose : dose;
  }

  /// The masses of PS3.16 CID 85. For a sex other than M or F it is the mean of the two.
  double lean_kilograms(const std::string& unit) const {
    const double weight = grams() / 1000;
    const double height = centimetres();
    const double squared = weight * weight / (height * height);
    const double body_mass_index = 1e4 * weight / (height * height);
    const std::map<std::string, std::array<double, 2>> male_and_female{
        {"SUVlbm", {1.10 * weight - 120 * squared, 1.07 * weight - 148 * squared}},
        {"SUVlbm(James128)", {1.10 * weight - 128 * squared, 1.07 * weight - 148 * squared}},
        {"SUVlbm(Janma)",
         {9270 * weight / (6680 + 216 * body_mass_index), 9270 * weight / (8780 + 244 * body_mass_index)}},
        {"SUVibw", {48 + 1.06 * (height - 152), 45.5 + 0.91 * (height - 152)}}};
    const auto found = male_and_female.find(unit);
    if (found == male_and_female.end()) fail<InputError>("SUV by weight cannot be worked out from {}", unit);
    const auto [male, female] = found->second;
    const std::string sex = main_.text(DCM_PatientSex);
    if (sex.empty()) fail<InputError>("SUV needs its PatientSex");
    return sex == "M" ? male : sex == "F" ? female : (male + female) / 2;
  }

  double decay_rate() const { return std::numbers::ln2 / required(drug_, DCM_RadionuclideHalfLife); }

  double seconds_since_injection(const Moment& moment) const {
    std::optional<Moment> injection = moment_of(drug_.text(DCM_RadiopharmaceuticalStartDateTime));
    if (!injection) injection = moment_of("", drug_.text(DCM_RadiopharmaceuticalStartTime));
    if (!injection) fail<InputError>("SUV needs its RadiopharmaceuticalStartTime");
    // A dynamic scan starts a little before the injection.
    constexpr double earliest = -3600;
    const double by_clock = moment.time - injection->time;
    if (moment.date && injection->date) {
      // Anonymisers shift some dates and not others. Nothing is scanned after twenty half-lives.
      const double by_calendar = by_clock + *moment.date - *injection->date;
      if (by_calendar > earliest && by_calendar * decay_rate() < 20 * std::numbers::ln2) return by_calendar;
    }
    if (std::numbers::ln2 / decay_rate() > day / 2)
      fail<InputError>("SUV needs the dates of its injection and its scan, as its nuclide lasts for days");
    return by_clock > earliest ? by_clock : by_clock + day;
  }

  /// The time into a frame at which the activity equals its mean over the frame.
  double mean_activity_time(double milliseconds) const {
    const double decays = decay_rate() * milliseconds / 1000;
    return decays > 0 ? std::log(decays / -std::expm1(-decays)) / decay_rate() : 0;
  }

  /// The seconds from the injection to the start of the scan, for values that were corrected to that.
  double start_of_scan(const std::optional<Moment>& acquired) const {
    for (const std::string& text : {main_.text(DCM_DecayCorrectionDateTime), private_text(ge::scan_start),
                                    private_text(siemens::decay_reference)}) {
      if (const std::optional<Moment> stated = moment_of(text)) return seconds_since_injection(*stated);
    }
    const std::optional<Moment> series = moment_of(main_.text(DCM_SeriesDate), main_.text(DCM_SeriesTime));
    if (!series && !acquired) fail<InputError>("SUV needs its SeriesTime or its AcquisitionTime");
    if (series && (!acquired || seconds_since_injection(*series) <= seconds_since_injection(*acquired)))
      return seconds_since_injection(*series);
    // The series was saved again later, so its start is counted back from this frame. GE's reference time is
    // the start of the frame, and the others' is that of the mean activity.
    if (main_.numbers(DCM_FrameReferenceTime).empty())
      fail<InputError>("SUV needs its FrameReferenceTime, as its SeriesTime is not that of the scan");
    const bool is_from_start = main_.text(DCM_Manufacturer).starts_with("GE");
    return seconds_since_injection(*acquired) - main_.number(DCM_FrameReferenceTime) / 1000 +
           (is_from_start ? 0 : mean_activity_time(required(main_, DCM_ActualFrameDuration)));
  }

  double decayed_dose(const FunctionalGroups& groups) const {
    const Attributes content = groups[DCM_FrameContentSequence];
    std::string correction = main_.text(DCM_DecayCorrection);
    if (const std::string enhanced = main_.text(DCM_DecayCorrected); correction.empty() && !enhanced.empty())
      correction = enhanced == "YES" ? "START" : "NONE";
    if (correction == "ADMIN") return becquerels();
    std::optional<Moment> acquired = moment_of(content.text(DCM_FrameAcquisitionDateTime));
    if (!acquired) acquired = moment_of(main_.text(DCM_AcquisitionDate), main_.text(DCM_AcquisitionTime));
    if (correction == "START") return becquerels() * std::exp(-decay_rate() * start_of_scan(acquired));
    if (correction != "NONE") fail<InputError>("SUV needs its DecayCorrection");
    if (!acquired) fail<InputError>("SUV needs its AcquisitionTime");
    const double stated = content.number(DCM_FrameAcquisitionDuration);
    const double duration = stated > 0 ? stated : required(main_, DCM_ActualFrameDuration);
    return becquerels() *
           std::exp(-decay_rate() * (seconds_since_injection(*acquired) + mean_activity_time(duration)));
  }

  Attributes main_;
  Attributes drug_;
};

}  // namespace

std::vector<double> read_suv_factors(const Source& source, const Header& header) {
  Dataset dataset(source);
  const Attributes main(dataset.whole());
  const std::vector<FunctionalGroups> groups = functional_groups(main);
  std::vector<double> factors;
  for (const Frame& frame : header.frames) {
    factors.push_back(Scan(main).factor(groups[std::min(factors.size(), groups.size() - 1)], frame.unit));
    if (!(factors.back() > 1e-20 && factors.back() < 1e20))
      fail<InputError>("its weight, size, dose and times give no usable SUV");
  }
  return factors;
}

}  // namespace pixmoor::dicom
