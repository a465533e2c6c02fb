/**
 * What Faker lacks, for each language: the forms (see `forms.ts`) of streets and companies, and words for trades,
 * products and files. A language takes from English what it does not list.
 */

import { languageOfLocale } from "../../base/locales.js";

interface Phrases {
  readonly streets: string;
  readonly companies: string;
  readonly products: string;
  /** Where Faker has no names of streets. */
  readonly street: string;
  readonly trade: string;
  readonly product: string;
  readonly noun: string;
}

const NAME_AND_NUMBER = "{Street} {n2}|{Street} {n1}|{Street} {n3}";

/** Forms are separated by "|", and words by spaces. */
const PHRASES: Readonly<Record<string, Partial<Phrases>>> = {
  en: {
    street: "",
    streets: "{n3} {Last} Street|{n4} {Last} Avenue|{n3} {Last} Road|{n4} {Last} Drive|{n2} {Last} Lane",
    companies: "{Last} {Trade} Inc.|{Last} {Trade} LLC|{Last} {Trade} Ltd|{Last} & {Last}|{Last} {Trade} Group",
    products: "{Last} {Product} {A1}{n2}|{Last} {Product} Pro|{Last} {Product} Classic|{Last} {Product} {n1}00",
    trade: `Logistics Consulting Engineering Foods Media Software Construction Electronics Textiles Energy Design Motors
      Trading Printing Freight Systems Insurance Analytics Plastics Security Travel Optics Packaging Robotics`,
    product: `Kettle Toaster Blender Backpack Headphones Keyboard Monitor Lamp Chair Desk Jacket Sneakers Bottle Notebook Drill
      Speaker Camera Watch Tent Helmet Pillow Blanket Mug Skillet Charger Printer Umbrella Wallet Suitcase Mirror`,
    noun: `report invoice photo scan draft summary budget contract notes plan offer receipt minutes manual agenda overview
      schedule survey letter order forecast archive backup guide news events gallery support about catalog`,
  },
  "en-GB": { streets: "{n2} {Street}|{n1} {Street}|{n3} {Street}" },
  de: {
    streets: NAME_AND_NUMBER,
    companies: "{Last} {Trade} GmbH|{Last} {Trade} AG|{Last} & {Last} GmbH|{Last} {Trade} KG|{Last} GmbH & Co. KG",
    trade: `Logistik Beratung Maschinenbau Lebensmittel Medien Software Bau Elektronik Textil Energie Design Fahrzeugbau
      Handel Druck Spedition Systeme Immobilien Haustechnik Metallbau Reisen Optik Verpackung`,
    product: `Wasserkocher Toaster Mixer Rucksack Kopfhörer Tastatur Monitor Tischlampe Stuhl Schreibtisch Jacke Laufschuh
      Trinkflasche Notizbuch Bohrmaschine Lautsprecher Kamera Armbanduhr Zelt Helm Kissen Decke Tasse Pfanne Koffer`,
    noun: `bericht rechnung foto scan entwurf vertrag notizen plan angebot beleg protokoll anleitung übersicht umfrage brief
      auftrag archiv sicherung aktuelles termine galerie hilfe katalog antrag`,
  },
  fr: {
    streets:
      "{n2} rue {First} {Last}|{n1} rue {Last}|{n3} avenue {First} {Last}|{n2} boulevard {Last}|{n1} impasse {Last}|{n1} place {First} {Last}",
    companies: "{Last} {Trade} SARL|{Last} {Trade} SAS|{Last} et {Last}|{Last} {Trade} SA",
    products: "{Product} {Last} {A1}{n2}|{Product} {Last} Pro|{Product} {Last} {n1}00",
    trade: `Logistique Conseil Ingénierie Alimentation Médias Informatique Bâtiment Électronique Textile Énergie Automobiles
      Négoce Imprimerie Transports Immobilier Assurances Sécurité Voyages Optique Emballages`,
    product: `Bouilloire Cafetière Mixeur Sac Casque Clavier Écran Lampe Chaise Bureau Veste Baskets Gourde Carnet Perceuse
      Enceinte Montre Tente Oreiller Couverture Tasse Poêle Chargeur Parapluie Valise`,
    noun: `rapport facture photo brouillon résumé budget contrat notes plan devis reçu manuel agenda enquête lettre commande
      archive sauvegarde guide actualités galerie aide catalogue dossier`,
  },
  es: {
    streets:
      "Calle {First} {Last}, {n2}|Calle {Last}, {n1}|Avenida de {First} {Last}, {n3}|Paseo {Last}, {n2}|Plaza {Last}, {n1}",
    companies: "{Trade} {Last} S.L.|{Trade} {Last} S.A.|{Last} y {Last} S.L.|{Trade} {Last} e Hijos",
    products: "{Product} {Last} {A1}{n2}|{Product} {Last} Pro|{Product} {Last} {n1}00",
    trade: `Logística Consultoría Ingeniería Alimentos Comunicaciones Informática Construcciones Electrónica Textiles Energía
      Automóviles Comercial Imprenta Transportes Inmobiliaria Seguros Talleres Viajes Óptica Envases`,
    product: `Hervidor Tostadora Batidora Mochila Auriculares Teclado Monitor Lámpara Silla Escritorio Chaqueta Zapatillas
      Botella Cuaderno Taladro Altavoz Cámara Reloj Casco Almohada Manta Taza Sartén Paraguas Maleta`,
    noun: `informe factura foto borrador resumen presupuesto contrato notas plan oferta recibo acta manual agenda encuesta
      carta pedido archivo copia guía noticias eventos galería ayuda catálogo`,
  },
  pt: {
    streets:
      "Rua {First} {Last}, {n3}|Rua {Last}, {n2}|Avenida {First} {Last}, {n4}|Travessa {Last}, {n2}|Praça {First} {Last}, {n2}",
    companies: "{Last} {Trade} Ltda.|{Last} {Trade} S.A.|{Last} & {Last} Ltda.|{Trade} {Last} e Filhos",
    products: "{Product} {Last} {A1}{n2}|{Product} {Last} Pro|{Product} {Last} {n1}00",
    trade: `Logística Consultoria Engenharia Alimentos Comunicação Informática Construções Eletrônica Têxtil Energia
      Automóveis Comércio Gráfica Transportes Imóveis Seguros Serviços Viagens Ótica Embalagens`,
    product: `Chaleira Torradeira Liquidificador Mochila Teclado Monitor Luminária Cadeira Mesa Jaqueta Tênis Garrafa Caderno
      Furadeira Câmera Relógio Barraca Capacete Travesseiro Cobertor Caneca Frigideira Carregador Mala`,
    noun: `relatório fatura foto rascunho resumo orçamento contrato notas plano proposta recibo ata manual agenda pesquisa
      carta pedido arquivo cópia guia notícias eventos galeria ajuda catálogo`,
  },
  it: {
    streets:
      "Via {First} {Last}, {n2}|Via {Last}, {n1}|Viale {Last}, {n3}|Corso {First} {Last}, {n3}|Piazza {Last}, {n1}",
    companies: "{Last} {Trade} S.r.l.|{Last} {Trade} S.p.A.|{Last} e {Last} S.n.c.",
    products: "{Product} {Last} {A1}{n2}|{Product} {Last} Pro|{Product} {Last} {n1}00",
    trade:
      "Logistica Consulenze Ingegneria Alimentari Informatica Costruzioni Elettronica Tessuti Energia Trasporti Viaggi",
    product:
      "Bollitore Frullatore Zaino Cuffie Tastiera Lampada Sedia Scrivania Giacca Trapano Orologio Tenda Tazza Valigia",
    noun: "relazione fattura foto bozza bilancio contratto note piano offerta ricevuta verbale lettera ordine archivio guida",
  },
  nl: {
    streets: "{Last}straat {n2}|{Last}laan {n3}|{Last}weg {n2}|{Last}plein {n1}",
    companies: "{Last} {Trade} B.V.|{Last} {Trade} N.V.|{Last} & {Last} B.V.",
    trade:
      "Logistiek Advies Techniek Voeding Media Software Bouw Elektronica Textiel Energie Handel Transport Vastgoed",
    product:
      "Waterkoker Broodrooster Rugzak Koptelefoon Toetsenbord Lamp Stoel Bureau Jas Horloge Tent Kussen Mok Koffer",
    noun: "verslag factuur foto concept begroting contract notities plan offerte bon notulen brief bestelling archief gids",
  },
  zh: {
    streets: "{Street}{n2}号|{Street}{n3}号|{Street}{n3}号{n1}栋{n1}0{n1}室",
    companies: "{First}{Trade}有限公司|{First}{Trade}股份有限公司|{First}{Trade}集团",
    products: "{First}{Product} {A1}{n2}|{First}牌{Product}|{First}{Product} Pro",
    trade: "物流 咨询 工程 食品 传媒 软件 建设 电子 纺织 能源 设计 汽车 贸易 印刷 科技 网络 置业 旅游 包装 机械",
    product:
      "电水壶 电饭煲 双肩包 耳机 键盘 显示器 台灯 办公椅 书桌 夹克 跑鞋 保温杯 笔记本 电钻 音箱 相机 手表 帐篷 枕头 行李箱",
    noun: "报告 发票 照片 草稿 总结 预算 合同 笔记 计划 报价 收据 纪要 手册 日程 问卷 订单 档案 备份 指南 目录",
  },
  "zh-TW": {
    streets: "{First}路{n2}號|{First}街{n3}號|{First}路{n1}段{n3}號",
    companies: "{First}{Trade}有限公司|{First}{Trade}股份有限公司",
    trade: "物流 顧問 工程 食品 傳媒 軟體 建設 電子 紡織 能源 設計 汽車 貿易 印刷 科技",
    product: "電水壺 電鍋 背包 耳機 鍵盤 螢幕 檯燈 書桌 外套 跑鞋 保溫杯 相機 手錶 枕頭 行李箱",
    noun: "報告 發票 照片 草稿 總結 預算 合約 筆記 計畫 報價 收據 手冊 訂單 備份 目錄",
  },
  ja: {
    streets: "{Last}町{n1}丁目{n2}番{n1}号|{Last}町{n1}-{n2}-{n1}",
    companies: "株式会社{Last}{Trade}|{Last}{Trade}株式会社|有限会社{Last}{Trade}",
    trade: "物流 建設 食品 電機 商事 工業 印刷 製作所 運輸 不動産 設計 化学",
  },
  ko: { streets: "{Street}로 {n2}|{Street}길 {n3}" },
  pl: {
    streets: "ul. {Street} {n2}|ul. {Street} {n1}/{n2}|ul. {Street} {n3}",
    street: `Polna Leśna Słoneczna Krótka Szkolna Ogrodowa Lipowa Łąkowa Brzozowa Kwiatowa Sosnowa Zielona Parkowa Akacjowa
      Kolejowa Długa Sportowa Spacerowa Dębowa Wiosenna Klonowa Cicha Nowa Spokojna Graniczna Warszawska Krakowska`,
    companies: "{Last} {Trade} Sp. z o.o.|{Last} i {Last} S.A.",
  },
  sv: {
    streets: "{Street}gatan {n2}|{Street}vägen {n3}|{Street}vägen {n1}",
    companies: "{Last} {Trade} AB|{Last} & {Last} AB",
  },
  nb: {
    streets: "{Street}gata {n2}|{Street}veien {n3}|{Street}veien {n1}",
    companies: "{Last} {Trade} AS|{Last} & {Last} AS",
  },
  da: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} ApS|{Last} & {Last} A/S" },
  fi: {
    streets: "{First}nkatu {n2}|{First}ntie {n3}|{First}nkuja {n1}",
    companies: "{Last} {Trade} Oy|{Last} & {Last} Oy",
  },
  cs: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} s.r.o.|{Last} a {Last} a.s." },
  sk: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} s.r.o.|{Last} a {Last} a.s." },
  hr: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} d.o.o." },
  sl: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} d.o.o." },
  sr: { streets: NAME_AND_NUMBER, companies: "{Last} {Trade} d.o.o." },
  mk: { streets: NAME_AND_NUMBER },
  el: { streets: NAME_AND_NUMBER },
  tr: { streets: "{Street} No: {n2}|{Street} No: {n3}", companies: "{Last} {Trade} A.Ş." },
  hu: { streets: "{Street} utca {n2}.|{Street} út {n3}.|{Street} tér {n1}.", companies: "{Last} {Trade} Kft." },
  ro: { streets: "Strada {Street} {n2}|Bulevardul {Street} {n3}", companies: "{Last} {Trade} S.R.L." },
  ru: {
    streets: "ул. {Street}, д. {n2}|ул. {Street}, д. {n1}, кв. {n2}",
    companies: "ООО «{Last} и {Last}»|ИП {Last} {First}",
  },
  uk: { streets: "вул. {Street}, {n2}|вул. {Street}, {n3}", companies: "ТОВ «{Last} і {Last}»|ФОП {Last} {First}" },
  lv: { streets: "{Street} iela {n2}|{Street} iela {n3}" },
  az: { streets: "{Street} küçəsi {n2}" },
  ka: { streets: "{Street} ქუჩა {n2}" },
  hy: { streets: "{Last} փողոց {n2}" },
  he: { streets: "רחוב {Street} {n2}" },
  ar: { streets: "{n2} شارع {First} {Last}" },
  fa: { streets: "خیابان {Last}، پلاک {n2}" },
  th: { streets: "{n3} ถนน{Street}" },
  vi: { streets: "{n3} đường {Last} {First}" },
  id: { streets: "Jl. {First} {Last} No. {n2}" },
  af: { streets: "{Last}straat {n2}|{Last}weg {n3}" },
};

const phraseOf = (locale: string, kind: keyof Phrases): string =>
  PHRASES[locale]?.[kind] ?? PHRASES[languageOfLocale(locale)]?.[kind] ?? (PHRASES.en[kind] as string);

export const formsOfLocale = (locale: string, kind: "streets" | "companies" | "products"): string[] =>
  phraseOf(locale, kind).split("|");
export const wordsOfLocale = (locale: string, kind: "street" | "trade" | "product" | "noun"): string[] =>
  phraseOf(locale, kind).match(/\S+/g) ?? [];

/** Japanese names with their readings, which their characters do not give. */
export const JAPANESE_NAMES = {
  female: `陽子:Yoko 恵子:Keiko 裕子:Yuko 直美:Naomi 由美:Yumi 真由美:Mayumi 久美子:Kumiko 智子:Tomoko 美咲:Misaki 彩:Aya 愛:Ai 舞:Mai
    結衣:Yui 七海:Nanami 葵:Aoi 千尋:Chihiro 香織:Kaori 麻衣子:Maiko 美穂:Miho 沙織:Saori 明美:Akemi 京子:Kyoko 里奈:Rina 桜:Sakura`,
  male: `浩:Hiroshi 誠:Makoto 健一:Kenichi 大輔:Daisuke 拓也:Takuya 翔太:Shota 健太:Kenta 直樹:Naoki 達也:Tatsuya 和也:Kazuya 隆:Takashi
    修:Osamu 学:Manabu 豊:Yutaka 太郎:Taro 一郎:Ichiro 蓮:Ren 大樹:Daiki 亮:Ryo 悠人:Yuto 哲也:Tetsuya 茂:Shigeru 聡:Satoshi 健二:Kenji`,
  last: `佐藤:Sato 鈴木:Suzuki 高橋:Takahashi 田中:Tanaka 伊藤:Ito 渡辺:Watanabe 山本:Yamamoto 中村:Nakamura 小林:Kobayashi 加藤:Kato
    吉田:Yoshida 山田:Yamada 佐々木:Sasaki 山口:Yamaguchi 松本:Matsumoto 井上:Inoue 木村:Kimura 林:Hayashi 清水:Shimizu 山崎:Yamazaki
    森:Mori 池田:Ikeda 橋本:Hashimoto 阿部:Abe 石川:Ishikawa 山下:Yamashita 中島:Nakajima 石井:Ishii 小川:Ogawa 前田:Maeda 岡田:Okada
    長谷川:Hasegawa 藤田:Fujita 後藤:Goto 近藤:Kondo 村上:Murakami 遠藤:Endo 青木:Aoki 坂本:Sakamoto 福田:Fukuda 西村:Nishimura 藤井:Fujii`,
};
