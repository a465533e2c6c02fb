// Writes customers.csv: made-up subscribers, of whom about a tenth have left. Run: node examples/make-customers.mjs
import { happens, normal, pick, poisson, whole, writeCsv } from "./making.mjs";

const ROWS = 2000;
const BRANCHES = { north: ["01", "02", "03"], east: ["04", "05"], south: ["06", "07", "08"], west: ["09", "10"] };
const FEES = { basic: 19, standard: 39, premium: 69 };

function customer() {
  const region = pick(["north", "north", "north", "east", "east", "south", "south", "west"]);
  const branch = pick(BRANCHES[region]);
  const age = whole(Math.exp((region === "south" ? 3.85 : 3.65) + 0.28 * normal()), 18, 90);
  const spending = (age - 42) / 25 + (region === "west" ? 0.7 : 0) + normal();
  const plan = spending > 0.9 ? "premium" : spending > -0.3 ? "standard" : "basic";
  const tenure = whole((age - 14) * Math.exp(0.7 * normal() - 0.2), 1, 180);
  const discount = happens(tenure < 12 ? -0.3 : -2.2) ? pick([5, 10, 10, 15, 20]) : 0;
  const fee = FEES[plan] * Math.exp(0.08 * normal()) * (1 - discount / 100);
  const calls = poisson((tenure < 12 ? 1.8 : 1) * (branch === "02" ? 2.2 : 1));
  const satisfaction = whole(4.2 - 0.5 * calls + 0.02 * discount + 0.8 * normal(), 1, 5);
  const answered = happens(calls === 0 ? 1.4 : 2.8);
  const autopay = happens(tenure / 35 - 0.6 + (plan === "premium" ? 0.6 : 0));
  const risk = 0.35 * calls - 0.9 * (satisfaction - 3) - tenure / 30 + fee / 60 - (autopay ? 1 : 0);
  return {
    age,
    region,
    branch,
    plan,
    tenure_months: tenure,
    monthly_fee: fee.toFixed(2),
    support_calls: calls,
    discount,
    satisfaction: answered ? satisfaction : "",
    autopay,
    churned: happens(risk - 2.4),
  };
}

writeCsv("customers.csv", Array.from({ length: ROWS }, customer));
