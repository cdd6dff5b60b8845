/** The zones that feeds name and `Date` does not know. Names that stand for several zones, such as IST, are left out. */
const ZONES = {
  "+0000": "WET",
  "+0100": "CET MEZ MET BST WEST WAT",
  "+0200": "CEST MESZ MEST EET SAST CAT",
  "+0300": "EEST MSK EAT TRT",
  "+0700": "ICT WIB",
  "+0800": "HKT SGT AWST PHT MYT",
  "+0900": "JST KST",
  "+0930": "ACST",
  "+1000": "AEST",
  "+1030": "ACDT",
  "+1100": "AEDT",
  "+1200": "NZST",
  "+1300": "NZDT",
  "-0300": "BRT ART ADT",
  "-0800": "AKDT",
  "-0900": "AKST",
  "-1000": "HST",
};

const offsetOf = (name: string) =>
  Object.entries(ZONES).find(([, names]) => names.split(" ").includes(name))?.[0];

/** A feed's date in ISO 8601, or empty if it cannot be read. */
export function isoDate(written: string): string {
  const plain = written
    .trim()
    // The weekday adds nothing, and may be in any language.
    .replace(/^[\p{L}.]+,\s*/u, "")
    .replace(/^(\d{4})年(\d\d?)月(\d\d?)日/, "$1/$2/$3 ")
    .replace(/(?<=:\d\d )[A-Z]{3,4}$/, (zone) => offsetOf(zone) ?? zone);
  return new Date(plain).toJSON() ?? "";
}
