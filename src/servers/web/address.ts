/** An address that is typed with no scheme means https. */
export const withScheme = (address: string): string =>
  /^[a-z][a-z\d+.-]*:(?!\d)/i.test(address) ? address : `https://${address}`;
