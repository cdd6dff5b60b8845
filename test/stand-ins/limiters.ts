/** Ways to take `rate` calls a second. Each says whether it takes a call at the time `now`. */
export const LIMITERS = {
  "a bucket": (rate: number) => {
    let [tokens, last] = [rate, 0];
    return (now: number) => {
      [tokens, last] = [Math.min(rate, tokens + ((now - last) * rate) / 1000), now];
      return tokens >= 1 && tokens-- > 0;
    };
  },
  "fixed windows": (rate: number) => {
    const counts: number[] = [];
    return (now: number) => {
      const second = Math.floor((now + 700) / 1000);
      counts[second] = (counts[second] ?? 0) + 1;
      return counts[second] <= rate;
    };
  },
  "a sliding window": (rate: number) => {
    const taken: number[] = [];
    return (now: number) => taken.filter((at) => at > now - 1000).length < rate && taken.push(now) > 0;
  },
  "even spacing": (rate: number) => {
    let next = 0;
    return (now: number) => {
      if (now < next) return false;
      next = now + 1000 / rate;
      return true;
    };
  },
};
