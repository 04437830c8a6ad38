"use strict";
// The page's data, and the making of elements. Names are only ever text.

const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function svgElement(name, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  if (text !== undefined) made.textContent = text;
  return made;
}

// The numbers of the taxa that a row names.
function membersOf(place) {
  const runs = data.rows[place]?.members ?? [];
  return runs.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, k) => first + k));
}
