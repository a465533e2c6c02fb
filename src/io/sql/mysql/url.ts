export const isMysqlUrl = (location: string): boolean => /^(?:mysql2?|mariadb):\/\//i.test(location);
