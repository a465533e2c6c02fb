export const isServer = (location: string): boolean => /^postgres(?:ql)?:\/\//i.test(location);
